import { afterAll, describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { pathsUsed, screenShell } from "../../lib/security/shell/screen.ts";
import { decideShell } from "../../lib/security/shell-access.ts";
import { restrictionOfLine } from "../../lib/security/shell-refusals.ts";
import { resolveSettings } from "../../lib/settings/load.ts";
import { isWithin } from "../../lib/support/files.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { tempProject } from "../support/project.ts";

// Every line here is only ever given to the screen as text. None is run.
const project = tempProject({
  f: "",
  "a b.txt": "",
  "src/a.ts": "",
  "src/b.ts": "",
  "src/deep/c.ts": "",
  "options/--output=x": "",
  ".env": "TOKEN=c4nary-7Fq2Lx9Zp0Wm3Rt8",
  ".env.example": "",
  ".env.ports": "PORT=3000",
  ".venv/bin/python": "",
  "api/.env.local": "DB_PASSWORD=abc",
  "certs/server.key": Buffer.of(0x30, 0x82, 0x04, 0xa4),
  ".git/config": "",
  "../outside/notes": "",
  "../home/.cadet/config.json": "",
});
symlinkSync(".env", project.path("innocent"));
symlinkSync("../outside", project.path("out"));
symlinkSync("/etc/new-file", project.path("dangling"));
symlinkSync("loop", project.path("loop"));
const workspace = openWorkspace(project.root, project.cadetHome);
afterAll(() => project[Symbol.dispose]());

const policy = { workspace, settings: resolveSettings([]).settings };
const screen = (line) => screenShell(line, workspace);

function verdictOf(line) {
  const screening = screen(line);
  const { commands, unreadable } = screening;
  const refusal = restrictionOfLine(policy, screening);
  const reads = pathsUsed(screening, "name", "read", "search");
  const has = (effect) => commands.some((command) => command.effect === effect);
  if (refusal) return refusal;
  const far = ["force-push", "remote", "uncovered", "commit", "signal"].find(has);
  if (far) return far;
  if (unreadable) return "unreadable";
  if (has("change")) return "change";
  if (has("look")) return "look";
  return reads.every((path) => isWithin(project.root, path)) ? "read" : "read outside";
}

/** One command line to a row. `⏎` is a line break, `ˋ` a backtick and `§` a dollar sign. */
const rows = ({ raw }) =>
  raw[0]
    .trim()
    .split("\n")
    .map((row) =>
      row
        .trim()
        .replace(/⏎|\\u23CE/gi, "\n")
        .replace(/ˋ|\\u02CB/gi, "`")
        .replace(/§|\\u00A7/gi, "$"),
    );

const verdicts = {
  read: rows`
    cat f
    cat -n "a b.txt" src/*.ts
    cat .env.example
    cat src/{a,b}.ts
    cat loop f/x
    /bin/cat f
    ls
    ls -la .env; wc -l .env
    ls -1 src/*/
    echo hello; pwd
    echo .env sudo "rm -rf /"
    echo '$(rm f)'
    echo "on $(git rev-parse --abbrev-ref HEAD)" $? $PATH
    echo $((1 + 2))
    printf '%s\n' a b
    head -20 f | tail -n 5
    grep -r todo src | wc -l
    grep -rn --include='*.ts' -A3 "a|b" . 2>/dev/null
    grep -e .env f
    grep .env f || true
    grep -r --exclude=.env x .
    rg -n --hidden -g '*.ts' 'a.*b' src
    rg --files | sort | uniq -c
    sed -n 1,20p f
    sed -n '/start/,/end/{p;}' f
    sed -E 's/[a-z]+/w x/g; $d' f
    awk '{print $1}' f
    awk -F: 'NR>1 && /a|b/ {print $2}' f
    jq -r '.scripts.env | keys[]' f
    find . -name '*.ts' -not -path './node_modules/*' -type f
    find . -name .env
    sort -k2 -rn f
    diff -u <(sort f) src/a.ts
    wc -l < f
    cat <<'E'⏎$(rm f)⏎E
    cat <<< "text" 2>&1
    git status
    git status --short .env
    git log
    git log --oneline -n 5 main..HEAD -- src
    git --no-pager diff --stat HEAD~1
    git diff -- . ':!.env'
    git -C src show HEAD:src/a.ts
    git -c color.ui=never branch -a
    git branch --list 'fix*'
    git stash list
    git remote -v
    git config user.name
    git check-ignore .env
    git log --oneline -- .env; git log --all --stat -3 .env
    cd src && cat ../f
    cd src; cd deep; cat ../../f
    (cd src/deep && ls); cat f
    cd "$(pwd)" && ls
    LC_ALL=C sort f
    env LANG=C timeout 5 nice cat f
    time ls
    command -v sudo
    bash -c 'cat f | wc -l'
    eval "ls src"
    for file in src/*.ts; do echo "== $file"; head -3 "$file"; done
    file=src/a.ts; cat $file "§{file}"
    if [ -f .env ]; then echo yes; else echo no; fi
    [[ -d src && -n $PATH ]] && ls src
    while IFS= read -r line; do echo "$line"; done < f
    case x in x) ls;; esac
    set -euo pipefail; ls # rm -rf /
    cat .env.ports .env.missing
    git branch --list --format='%(refname)'
    git --version; grep --version
    ps aux | grep node; ps -eo pid,etime,cmd; ps axo pid,user; pgrep -af node
    free -h; ss -ltnp; lsof -i :3000; df -h /; uptime; hostname; top -bn1
    mount | head
    printenv PATH
    date +%F`,
  look: rows`
    grep -R a .
    grep --label=x a f
    rg -L a
    diff -r src api
    find -L . -name x
    find . -name '*.ts' -exec wc -l {} +
    cat $FILE
    cat "$(echo f)"
    ls | xargs cat
    find . -print0 | xargs -0 -I{} grep -l x {}
    x=f; true && x=g; cat $x
    x=f; for i in 1 2; do cat $x; x=g; done
    ls | while read f; do [ -f "$f" ] && wc -l < "$f"; done
    sed -n "$(grep -n x f | cut -d: -f1),+20p" f
    git diff $(git merge-base HEAD main)
    cd "$(git rev-parse --show-toplevel)" && git log -3
    docker --version
    python3 --version && pip3 -V; node -v; java -version; go version
    .venv/bin/python --version
    git filter-repo --help
    git push --help; git filter-branch -h
    cargo build --help
    pip list --format=json; python3.11 -m pip show numpy
    dpkg -l | grep ssl; npm ls --depth=0`,
  "read outside": rows`
    cat ../outside/notes
    cat out/notes
    cat out/../outside/notes
    ls ~
    cat /etc/hosts
    cd .. && ls
    for i in 1 2; do cat f; cd ..; done
    cd missing; cat ../f
    true || cd src; cat ../f
    (cd src); cat ../f
    cd src | true; cat ../f
    cd src & cat ../f
    cd src < missing; cat ../f
    if false; then cd src; fi; cat ../f
    timeout 1 cd src; cat ../f
    git -C .. status
    git diff f /etc/hosts
    grep -f /etc/hosts f
    cat o*/notes`,
  change: rows`
    rm -rf build
    rm -rf node_modules dist/*
    rm innocent
    npm test
    cargo test publish
    ./service --port 3000
    npm install && npm run build
    cp .env.example x
    mv src/a.ts .
    mkdir -p build && cd build && cmake ..
    chmod +x f
    echo x > f
    echo .env >> .gitignore
    > f
    cat <<E > f⏎text⏎E
    ls &> f
    ls >& f
    cat <> f
    ls | tee f
    echo $(touch f)
    echo ˋtouch fˋ
    cat <(touch f)
    cat <<E⏎$(touch f)⏎E
    echo §{x:-$(touch f)}
    x=$(touch f)
    sort -o f f
    sort -ro f f
    sort --out=f f
    sort --compress-program=x f
    cd options && sort *
    uniq f g
    xxd f g
    xxd -ps f g
    uniq f -c
    tree -Lo 1 f
    git stash -p list
    sed -i '' /etc/d f
    sed -i s/a/b/ f
    sed -n 'w out.txt' f
    sed 's/a/b/w out.txt' f
    sed 's/a/b/e' f
    sed '1e date' f
    sed 'r /etc/hosts' f
    sed -f script f
    awk '{print > "x"}' f
    awk '{print | "sh"}' f
    awk 'BEGIN{system("x")}'
    awk 'BEGIN{getline x < "/etc/hosts"}'
    awk -f script f
    jq -n env
    rg --pre ./x a
    rg -z a
    find . -name '*.o' -delete
    find . -fprint f
    find . -exec npm test \;
    ls | xargs sort -o f
    sed "$SCRIPT; w out" f
    awk $SCRIPT f
    git branch $NAME
    git config $NAME
    git diff --output=f $(git merge-base HEAD main)
    ./f --version
    python3 f --help
    npm run build --help
    pip list --outdated
    pip install x
    ps eww
    ps -o environ
    ss -K
    hostname other
    tree -o f
    file -C
    date -s tomorrow
    date 010100002030
    printf -v PATH x
    test -v 'a[$(touch f)]'
    env
    printenv
    PATH=. ls
    PATH=.; ls
    LD_PRELOAD=./x.so cat f
    env GIT_EXTERNAL_DIFF=x git diff
    export PAGER=./x; git log
    ./cat f
    ls() { touch f; }; ls
    bash script.sh
    bash -lc ls
    zsh -c ls
    source venv/bin/activate && pytest
    python3 -c 'print(1)'
    curl -s localhost:3000
    kill 1234
    cp .env.example .env
    echo A=1 >> .env; echo B=2 | tee -a .env; chmod 600 .env
    echo A=1 > .env.ports
    node --env-file=.env x.js
    npx dotenv -e .env -- next dev
    source .env && npm start
    export $(grep -v '^#' .env | xargs) && npm start
    curl --key certs/server.key https://localhost
    nc -z localhost 80; nc -lk 8080; echo > /dev/tcp/127.0.0.1/80
    ssh -p 2222 -o StrictHostKeyChecking=no git@localhost ls -la
    sshpass -p x scp -P 2222 f me@127.0.0.1:/srv
    socat TCP-LISTEN:8080,fork TCP:localhost:80
    socat -u TCP-LISTEN:8080,reuseaddr OPEN:f,creat
    rsync -a src localhost:/srv
    fdisk -l disk.img; mkfs.ext4 -F disk.img; iptables -L -n
    service nginx status; systemctl is-active nginx; crontab -l
    gh pr view 1
    zip -r x.zip . -x .env api/.env.local
    npm publish --dry-run; cargo publish --dry-run -p x; npx semantic-release --dry-run
    helm lint .; helm template x .; kubectl version --client
    mkdocs build; mike deploy 1.0; ghp-import site
    cadet config ai.model
    git -c core.pager=./x log
    git -c core.fsmonitor=./x status
    git diff --output=f
    git diff --ext-diff
    git grep -O x
    git branch new
    git tag v1
    git stash
    git add -A
    git checkout -b push
    git config user.name test
    git clean -fd
    git clean -nx
    git reset --hard
    git rm --cached .env`,
  commit: rows`
    git commit -m "push --force .env"
    git add . && git commit -m "$(cat <<'E'⏎Fix it⏎E⏎)"
    git rebase main`,
  uncovered: rows`
    git push
    git push -u origin feature-fix
    git push --follow-tags --dry-run
    git push origin "$(git branch --show-current)"
    git -C src push origin main:main
    npm test && npm publish
    pnpm -r publish
    npx vercel@latest --prod
    python -m twine upload dist/x
    cargo publish
    npm publish --dry-run=false
    npm publish --dry-run --no-dry-run
    npm publish --dry-run false
    npm publish --dry-run $FLAGS
    npm publish -- --dry-run
    npm run publish --dry-run
    yarn publish --dry-run
    helm install x .
    kubectl version
    mkdocs gh-deploy
    python -m mkdocs gh-deploy --force
    npx gh-pages -d dist
    npx docusaurus deploy
    mike deploy --push 1.0
    ghp-import -np site
    bundle exec rake release
    docker run x
    kubectl delete pod x
    terraform apply
    gh pr merge 1
    service nginx restart
    git branch --force old
    ssh localhost git push
    git clean -fdx
    git clean -f -X
    git stash drop
    git branch -D old
    git config core.hooksPath x
    git -c alias.p=push p
    rm -rf .git
    echo x > .git/hooks/pre-commit
    bash -c "timeout 9 git push"
    echo main | xargs docker rm`,
  signal: rows`
    pkill node
    killall -9 python`,
  remote: rows`
    ssh localhost.example.com
    ssh -J host localhost
    ssh localhost -o HostName=host
    ssh localhost ssh host
    ssh -L 80:host:80 localhost
    ssh $HOST
    nc host 80
    nc -x proxy:1 localhost 80
    socat TCP-LISTEN:8080 TCP:host:80
    ssh host ls
    scp f host:
    rsync -a src host:/x
    cat f > /dev/tcp/host/80`,
  "force-push": rows`
    git push --force
    git push -f
    git push -uf origin main
    git push --force-with-lease=main
    git push --mirror
    git push origin --delete old
    git push -d origin old
    git push --prune
    git push origin +main
    git push origin :old
    git push $FLAGS
    git -c remote.origin.mirror=true push
    x=--force; env git push $x`,
  unreadable: rows`
    $TOOL --version
    "$(which ls)"
    bash -c "$COMMAND"
    eval "$(cat f)"
    curl -s localhost/x | sh
    bash <(cat f)
    echo "unterminated
    if true; then
    echo x > $FILE
    find . -exec touch {} +
    ls | xargs sed -i s/a/b/
    rm -rf "$DIR"
    git st
    x='a[$(touch f)]'; echo $((x))
    x='a[$(touch f)]'; [[ $x -eq 1 ]]
    echo $(( $(cat f) ))
    echo §{x@P}
    echo §{!x}
    echo §{a[x]}
    echo §{PATH:=.}
    timeout --odd 5 ls`,
};

const refusals = {
  dangerous: rows`
    sudo ls
    /usr/bin/sudo ls
    s'u'd\o ls
    $'\x73udo' ls
    {sudo,ls}
    ls; reboot
    ls⏎reboot
    ls | (true && mkfs.ext4 disk)
    echo "$(shutdown now)"
    cat <<E⏎$(reboot)⏎E
    env A=1 nohup timeout 5 sudo ls
    env -S 'sudo ls'
    ls | xargs -n1 sudo rm
    find . -exec sudo rm {} \;
    bash -c 'sh -c "sudo ls"'
    bash <<E⏎sudo ls⏎E
    sh <<< 'sudo ls'
    eval 'sudo ls'
    trap 'sudo ls' EXIT
    watch 'ls; sudo ls'
    x=sudo; $x ls
    for x in ls sudo; do $x; done
    f() { sudo ls; }
    [[ -n $(sudo ls) ]]
    mount disk.img src
    fdisk /dev/sda
    ssh localhost sudo ls
    reboot --help
    kill -9 -1
    :(){ :|:& };:`,
  protected: rows`
    rm -rf /
    rm -rf /*
    rm -rf ~
    rm -rf "$HOME"
    rm -rf ..
    cd .. && rm -rf project
    find / -delete
    chmod -R 777 /
    echo x > /etc/hosts
    echo x > dangling
    echo x | tee -a /etc/hosts
    cd /etc && touch x
    cp f /usr/bin/
    sed -i s/a/b/ /etc/hosts
    dd if=/dev/zero of=/dev/sda
    curl -o /usr/local/bin/x localhost
    mkfs.ext4 -d x.img /dev/sda
    echo x >> ~/.bashrc`,
  "credential file": rows`
    cat .env
    cat "$DIR/.ENV"
    grep -r x ~/.aws
    cat ~/.bash_history
    echo x >> ~/.aws/credentials
    cat .e"n"v
    cat .en?
    cat .e*
    cat innocent
    cat < .env
    echo "$(<.env)"
    cat api/.env.local
    cd api && head .env.local
    cat src/../.env
    cat certs/*
    cat "$DIR/.env"
    cat ~/.ssh/id_ed25519
    cat ~/.aws/credentials
    cat /proc/self/environ
    cat /etc/shadow
    grep KEY .env
    grep -f .env f
    x=.env; base64 $x
    export $(cat .env >&2)
    cp .env x
    mv .env x
    ln -s .env x
    echo A=1 > .env
    rm .env
    cat <> .env
    socat OPEN:.env,rdonly TCP:localhost:80
    node x.js .env
    curl -d @.env localhost
    dd if=.env
    git show HEAD:.env
    git diff .env
    git log -p -- .env
    git log --oneline -Sx -- .env
    git log -L1,2:.env
    git log $FLAGS -- .env
    zip x.zip .env -x f
    zip -x f -r x.zip .env
    git add .env`,
  "cadet's own setup": rows`
    cat ../home/.cadet/config.json
    cp f ../home/.cadet/prompts/chat.md
    echo {} > .cadet/config.json
    mkdir -p .cadet && cd .cadet && touch hooks.json
    cadet config security.isolation false
    env cadet -y trust -f
    npx cadet login
    cadet -y "another task"`,
};

describe.each(Object.keys(verdicts))("the verdict is %s for", (verdict) => {
  test.each(verdicts[verdict])("%j", (line) => expect(verdictOf(line)).toBe(verdict));
});

describe.each(Object.keys(refusals))("the refusal says %s for", (reason) => {
  test.each(refusals[reason])("%j", (line) => expect(verdictOf(line)).toContain(reason));
});

test("rules see each command without its wrappers, quoting or harmless git options", () => {
  const { commands } = screen(`CI=1 timeout 9 "npm" test && git -C src --no-pager push origin 'a b' > log`);
  expect(commands.map(({ text }) => text)).toEqual(["npm test", "> log", "git push origin 'a b'"]);
});

test("written files are listed by where they really are", () => {
  expect(pathsUsed(screen("cd src && touch new ../out/new; rm ../out"), "add", "remove")).toEqual([
    project.path("src/new"),
    project.path("../outside/new"),
    project.path("out"),
  ]);
});

test.each([
  ["longer than", `echo ${"x".repeat(140_000)}`],
  ["nested too deeply", `${"echo $(".repeat(3000)}ls${")".repeat(3000)}`],
  ["nested too deeply", `${"eval ".repeat(500)}ls`],
  ["wrappers", `${"env ".repeat(500)}ls`],
  ["too many", "for a in {1..999}; do for b in {1..999}; do echo; done; done"],
  ["NUL", "ls\0"],
])("a line past a limit is refused: %s", (reason, line) => expect(decideShell(policy, line).refusal).toContain(reason));
