import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { secretsInText } from "../../lib/security/redaction/in-text.ts";
import { createSecrets, placeholder } from "../../lib/security/secrets.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { tempProject } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";
import { attempt, bash, read, write } from "./support.ts";

// Tokens are put together here, so that no scanner takes this file for a leak.
const random = "k8Fj2mQz7XpL4vNc9RtB3wYh6DsG1aEu5JoZ";
const github = `ghp_${random}`;
const stripe = `sk_live_${random.slice(0, 24)}`;
const password = "Vq7x!2Lm9#Zt4Rw8";
const punctuated = "k[7Z>q;W{2x,Rf|9";

function secretsOf(project) {
  const settings = { "ai.providerApiKeys": {}, "security.addDirs": [] };
  return createSecrets(openWorkspace(project.root, project.cadetHome), settings);
}

const inAnyText = [
  [github, "clone it with § please"],
  [stripe, "export STRIPE=§"],
  [`AKIA${"Q7XP4VNC3RTB2WYH"}`, '{"id":"§"}'],
  [`xoxb-1234567890-${random}`, "(§)"],
  [`sk-${random}`, "line\n§\n"],
  ["sk-3f9a2c1e-8b7d-4a7c-9e21-f5d9e3f1a2b6", "(§)"],
  [`hf_${random}`, "login(§)"],
  [`eyJ${random}.eyJ${random}.${random}`, "cookie=§; Path=/"],
  [`T0123ABCD/B0456EFGH/${random}`, "https://hooks.slack.com/services/§"],
  [password, "      POSTGRES_PASSWORD: §\n"],
  [password, "      - MYSQL_ROOT_PASSWORD=§\n"],
  [password, 'db_password = "§"'],
  [password, "const clientSecret: string = '§';"],
  [password, "'api_key' => '§',"],
  [password, "<password>§</password>"],
  [password, "mysql --password § app"],
  [password, "The password is §."],
  [password, 'os.environ.setdefault("SECRET_KEY", "§")'],
  [password, "  - name: DB_PASSWORD\n    value: §\n"],
  [password, `password: $\{DB_PASSWORD:-§}`],
  [punctuated, "      POSTGRES_PASSWORD: §\n"],
  [punctuated, "      - 'REDIS_PASSWORD=§'\n"],
  [punctuated, 'admin_password = "§"'],
  ["90417733520cafe8", "password: §"],
  ["HupwOkfyAzdiUbqe", "password: §"],
  [random, "ENV MAILGUN_KEY §"],
  [random, "curl -H 'Authorization: Bearer §' localhost"],
  [random, "https://example.com/?token=§&page=2"],
  [random, "postgres://app:§@db/app"],
  [random, "https://§@example.com/r.git"],
  [random, "https://example.com/v1?q=a&key=§&page=2"],
  [random, "Cookie: theme=dark; sessionid=§; a=b"],
  [password, 'const password = process.env.DB_PASSWORD || "§";'],
  [punctuated, "const password = settings.db ?? '§';"],
  [random, 'token = os.getenv("CI") or "§"'],
  [password, 'DB_PASSWORD = os.environ.get("DB", "§")'],
  [password, 'ENV.fetch("DB_PASSWORD") { "§" }'],
  [random, 'const API_SECRET =\n  "§";'],
  [random, '9\tconst API_SECRET =\n10\t  "§";'],
  [random, '+API_SECRET = (\n+    b"§"\n+)'],
  [random, 'const apiKey string = "§"'],
  [random, 'const API_KEY: &str = "§";'],
  [random, 'char api_key[] = "§";'],
  [password, 'password: Optional[str] = "§"'],
  [password, '#define WIFI_PASSWORD    "§"'],
  [password, 'get(url, auth=("admin", "§"))'],
  [password, 'source.setPassword("§");'],
  [random, '<add key="ApiKey" value="§"/>'],
  [password, '<add key="ClearTextPassword" value="§" />'],
  [random, '<string name="api_key">§</string>'],
  [random, "<key>API_KEY</key>\n\t<string>§</string>"],
  [password, 'variable "db_password" {\n  default = "§"\n}'],
  [password, 'variable "db_password" {\n  description = "For the app"\n  type = string\n  default = "§"\n}'],
  [btoa(`postgres://app:${random}@db/app`), "data:\n  DATABASE_URL: §\n"],
  [password, "mysqldump -u root -p§ shop"],
  [password, "curl -s -u admin:§ localhost"],
  [punctuated, "sshpass -p '§' ssh localhost"],
  [password, "redis-cli -a § ping"],
  [password, "CREATE USER app IDENTIFIED BY '§';"],
  ["3f9a2c1e8b7d", "login --token § now"],
  ["3f9a2c1e8b7d", "ENV API_TOKEN §"],
  ["3f9a2c1e8b".repeat(4), "Use the token § for this."],
];

describe("in text from anywhere", () => {
  test.each(inAnyText)("%s is replaced in %j, also as JSON", (secret, around) => {
    using project = tempProject();
    const [text, expected] = [secret, placeholder].map((value) => around.split("§").join(value));
    expect(secretsOf(project).redact(text)).toBe(expected);
    expect(secretsOf(project).redact(JSON.stringify({ text }))).toBe(JSON.stringify({ text: expected }));
  });

  test("a secret is replaced however its chunks are cut, but for the few letters that start its shape", () => {
    using project = tempProject();
    const holds = ([secret, around], size) => {
      const stream = secretsOf(project).stream();
      const chunks = around
        .split("§")
        .join(secret)
        .match(new RegExp(`.{1,${size}}`, "gs"));
      const shown = chunks.map((chunk) => stream.push(chunk)).join("") + stream.end();
      expect(shown).toContain(placeholder);
      for (let at = 0; at + 5 <= secret.length; at++) expect(shown).not.toContain(secret.slice(at, at + 5));
    };
    fc.assert(fc.property(fc.constantFrom(...inAnyText), fc.integer({ min: 1, max: 40 }), holds), {
      seed: 3,
      numRuns: 300,
    });
  });

  test("output that holds no secret is shown at once, though its line is unfinished", () => {
    using project = tempProject();
    expect(secretsOf(project).stream().push("collected 12 items .... ready")).toBe("collected 12 items .... ready");
  });

  test("a value that was found by its name is then replaced where it stands alone", () => {
    using project = tempProject();
    const secrets = secretsOf(project);
    secrets.redact(`password: ${password}`);
    expect(secrets.redact(`<${password}>`)).toBe(`<${placeholder}>`);
  });

  test("a commit's id is left alone, whatever stands before it", () => {
    using project = tempProject({ a: "" }, { git: true });
    const id = project.git("rev-parse", "HEAD").trim();
    const log = `Refresh the token ${id}\nfix auth: ${id.slice(0, 12)}\n`;
    expect(secretsOf(project).redact(`${log}token ${"3f9a2c1e8b".repeat(4)}`)).toBe(`${log}token ${placeholder}`);
  });

  test("a fake key that is a piece of the alphabet does not hide the alphabet", () => {
    using project = tempProject();
    const secrets = secretsOf(project);
    const letters = "abcdefghijklmnopqrstuvwxyz";
    expect(secrets.redact(`token = "${letters}"`)).toBe(`token = "${placeholder}"`);
    expect(secrets.redact(`LOWER = "${letters}"`)).toBe(`LOWER = "${letters}"`);
  });

  test("of random passwords of 16 characters, fewer than 2 in 100 are missed", () => {
    const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const digits = "0123456789";
    for (const alphabet of [`${digits}abcdef`, letters + digits, `${letters}${digits}!#$%&*()-_=+[]{}<>:?`]) {
      const passwords = Array.from({ length: 1000 }, (_, index) => {
        const bytes = Bun.SHA256.hash(String(index)).subarray(0, 16);
        return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join("");
      });
      const isFound = (value) => secretsInText(`DB_PASSWORD: ${value}`).some(([start, end]) => end - start >= 14);
      expect(passwords.filter((value) => !isFound(value)).length).toBeLessThan(20);
    }
  });

  test.each([
    "apiKey: cluster.k8sApiKey, hasToken: !!options.e2eAuthToken,",
    'const injectionToken = "Shop.Checkout.I18nBundle";',
    '"passwordReset": "Wiederherstellungsschluessel", "tokenLabel": "Uwierzytelnianie"',
    `rewardTokenAddress: "0x${"7c1Fe9".repeat(6)}"`,
    `{"auth": "sha256:${"9d2f41c7".repeat(8)}"}`,
    `hashed_password = "$2b$12$${random}"`,
    'assert masked == "token: qz7x********w9kj"',
    "  ADMIN_PASSWORD: z.string().min(12).max(64),",
    'password = "^(?=.*[A-Z])[A-Za-z0-9]{8,}$"',
    'secret = f"{tenantId}:{keyV2}#{n}"',
    "token = getAccessTokenV2Async(user)",
    "const apiKey = process.env.OPENAI_API_KEY;",
    "private_key = rsa.PrivateKey.load_pkcs1(contents)",
    "password_hash = pbkdf2_sha256_v2",
    'secret_algorithm: "sha256WithRSAEncryption"',
    "#define CKM_MASTER_KEY_DERIVE (0x3d2UL)",
    `password: $\{{ secrets.DB_PASSWORD_2 }}`,
    'token = "test-token-123"',
    "{accessToken:t?null:i??null}",
    'get("id_token_encrypted_response_enc", "A128CBC-HS256")',
    `/servers?$skiptoken=${random}`,
    "  fix-auth 3f9a2c1e8 Add a form\n   fix-token 3f9a2c1e8..4a7c9e21f",
    "github.com/abbot/go-http-auth v0.4.1-0.20181019201920-860ed7f246ff",
    '"@azure/msal-auth": "0.0.0-canary-5d9e3f1a2b"',
    `{ password: "", id: "${random}" }`,
    `if (token) {\n  load("${random}");\n}`,
    `tokens = {\n  "${random}": 1 }`,
    `parseToken("${random}")`,
    `<input type="password" id="${random}">`,
    'const auth = require("./auth-Db9tdUZ4.cjs");',
    't("form.password")}),(0,eX.jsx)(K.V,{className:"row"',
    `variable "db_password" {}\nvariable "image" {\n  default = "${random}"\n}`,
    `motd: ${btoa("Welcome to the shop, and enjoy your stay")}`,
    "mysql -u root -p shop2024db; mkdir -p a1b2c3d4e5f6; curl -u me:$API_TOKEN localhost",
    'tokenRoute: "/oauth2/v2.0/token"',
    `"nextPageToken": "${random}"`,
    `"signature": "${random}", "key": "${random}", "commit": "${random}"`,
    `"integrity": "sha512-${random}=="`,
    `GITHUB_TOKEN=ghp_${"x".repeat(36)}`,
    "sk-learn-compatible-estimator-interface hf_hub_download_with_retries_v2",
    "madatnlp/sk-kogptv2-kormath-causal acme/sk-kogptv2-kormath-7b",
    "REDACTED_CREDENTIAL_VALUE = '_SHOP_BLANK_3f9a2c1e-8b7d-4a7c-9e21-f5d9e3f1a2b6'",
    "auth: z$1.ZodOptional<z$1.ZodString>; o.key=n.altKey?h.C0.ESC+h.C0.CR:h.C0.CR,",
    "from `/uploads/<secret>/Capture_d_e%CC%81cran.png`",
    "postgres://postgres:postgres@localhost/app git@example.com:a/b.git",
    'token = Token.objects.get("550e8400-e29b-41d4-a716-446655440000")',
    'const token = "0x6B175474E89094C44Da98b954EedeAC495271d0F";',
  ])("%j is left alone", (text) => {
    using project = tempProject();
    expect(secretsOf(project).redact(text)).toBe(text);
  });
});

describe("a plain word in .env", () => {
  function bookshop(env, { git = true } = {}) {
    const project = tempProject(
      { "bookshop/app.py": "ENGINE = 'storefront'\n", ".env.example": "PASSWORD=storefront\n" },
      { git },
    );
    project.write(".env", env);
    return project;
  }

  test.each([true, false])("that the project uses is replaced only beside its name (git: %p)", (git) => {
    using project = bookshop("DB_PASSWORD=bookshop\nAPI_SECRET='storefront'\n", { git });
    const code = "from bookshop import storefront\nDB_PASSWORD = 'bookshop'";
    expect(secretsOf(project).redact(code)).toBe(code);
    expect(secretsOf(project).redact(project.read(".env"))).toBe(
      `DB_PASSWORD=${placeholder}\nAPI_SECRET='${placeholder}'\n`,
    );
  });

  test("is left alone in a line that a tracked template also has", () => {
    using project = bookshop("PASSWORD=storefront\n");
    expect(secretsOf(project).redact("PASSWORD=storefront")).toBe("PASSWORD=storefront");
  });

  test("that only a log, an unstaged change or a credential file has is replaced everywhere", () => {
    using project = bookshop("DB_PASSWORD=swordfish\n");
    project.git("add", ".env");
    project.write("debug.log", "swordfish");
    project.write("bookshop/app.py", "swordfish");
    expect(secretsOf(project).redact("<swordfish>")).toBe(`<${placeholder}>`);
  });

  test("can be read, edited and printed in an answer", async () => {
    using project = bookshop("DB_PASSWORD=storefront\nAUTH_TOKEN_KEY=access_token\n");
    project.write("schema.json", JSON.stringify({ type: "object", required: ["access_token"] }));
    const edit = call("edit", { path: "bookshop/app.py", old_string: "'storefront'", new_string: "'storefront2'" });
    const answer = '{"access_token":"storefront"}';
    await using provider = scriptedProvider([callTools(read("bookshop/app.py"), edit), say(answer)]);
    const { code, stdout } = await project.run(["-y", "--schema", "schema.json", "fix storefront"], { provider });
    expect([code, stdout.trim(), project.read("bookshop/app.py")]).toEqual([0, answer, "ENGINE = 'storefront2'\n"]);
    expect(JSON.stringify(provider.requests)).not.toContain(placeholder);
  });
});

test("a value under a doubtful name is a secret unless the project uses it", () => {
  using project = tempProject({ "app.py": "flavour = 'gpt-4o-mini'\nmail = 'Spring2026x'" }, { git: true });
  project.write(".env", "TOKEN_FLAVOUR=gpt-4o-mini\nDB_PASSWORD_REPLICA=Autumn2025x\nMAIL_PASSWORD_PROD=Spring2026x\n");
  expect(secretsOf(project).redact("gpt-4o-mini Autumn2025x Spring2026x")).toBe(
    `gpt-4o-mini ${placeholder} ${placeholder}`,
  );
});

test("a stand-in in .env is left alone, but not a password on the same line", () => {
  const standIns = "HF_TOKEN=hf_xxx\n# ACCESS_KEY=<Spaces key id>\nexport API_KEY=<Vendor key> DB_PASSWORD=";
  using project = tempProject({ ".env": `${standIns}Autumn2025x` });
  expect(secretsOf(project).redact(`${standIns}Autumn2025x`)).toBe(standIns + placeholder);
});

test("a password of digits is not looked for inside a longer number", () => {
  using project = tempProject({ ".env": "DB_PASSWORD=12345678" });
  expect(secretsOf(project).redact("0123456789 123456789 :12345678@ %2012345678")).toBe(
    `0123456789 123456789 :${placeholder}@ %20${placeholder}`,
  );
});

describe("a .env that was copied from its template", () => {
  const template = "SESSION_SECRET=replace-this-with-64-bytes\nADMIN_PASSWORD=1234567890\nS3_SECRET=shop-secret\n";

  test.each([".env.sample", "example.env", ".env.example.jinja", ".env.ejs"])(
    "hides no spelled value of %s",
    (name) => {
      using project = tempProject({ [`api/${name}`]: template }, { git: true });
      project.write("api/.env", template);
      const secrets = secretsOf(project);
      secrets.refresh("anything");
      expect(secrets.redact(`${template}DIGITS = "1234567890"`)).toBe(`${template}DIGITS = "1234567890"`);
    },
  );

  test("hides a generated value of the template's, and a password that only source code or an unsaved template has", () => {
    using project = tempProject({ ".env.example": `KEY=${random}`, "db.py": "Winter2024!" }, { git: true });
    project.write(".env", `KEY=${random}\nDB_PASSWORD=Winter2024!\nMAIL_PASSWORD=Autumn2025!\n`);
    project.write(".env.example", "MAIL_PASSWORD=Autumn2025!");
    project.git("add", ".env.example");
    expect(secretsOf(project).redact(`${random} Winter2024! Autumn2025!`)).toBe(Array(3).fill(placeholder).join(" "));
  });
});

test("an answer that has the placeholder comes with a warning", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say(`{"token": "${placeholder}"}`)]);
  const { stderr } = await project.run(["as JSON"], { provider, stdin: `token: ${github}` });
  expect(JSON.stringify(provider.requests)).not.toContain(github);
  expect(stderr).toContain("in place of a secret");
});

test("an edit or a patch whose old text has the placeholder is told what that is", async () => {
  using project = tempProject({ "a.yml": `password: ${password}\nport: 1\n` });
  const edit = call("edit", { path: "a.yml", old_string: `password: ${placeholder}\nport: 1`, new_string: "port: 2" });
  const diff = `--- a/a.yml\n+++ b/a.yml\n@@ -1,2 +1,2 @@\n password: ${placeholder}\n-port: 1\n+port: 2\n`;
  for (const change of [edit, call("patch", { diff })]) {
    const { told } = await attempt(project, ["-y"], [change]);
    expect(told[0]).toContain("in place of a secret value");
  }
});

test("a token that the model made up stays readable to it, but one that it never saw does not", async () => {
  using project = tempProject({ "real.py": `KEY = "${stripe}"` });
  const { told } = await attempt(project, ["-y"], [write("fake.py", `KEY = "${github}"`), bash("cat fake.py real.py")]);
  expect(told[1]).toContain(`KEY = "${github}"KEY = "${placeholder}"`);
});
