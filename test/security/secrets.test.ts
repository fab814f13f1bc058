import { describe, expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { symlinkSync } from "node:fs";
import * as fc from "fast-check";
import { isCredentialFile } from "../../lib/security/credential-files.ts";
import { secretsOfVariable } from "../../lib/security/redaction/values.ts";
import { createSecrets, placeholder } from "../../lib/security/secrets.ts";
import { keepEnds } from "../../lib/support/text.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { tempProject, until } from "../support/project.ts";

const canary = "c4nary-7Fq2Lx9Zp0Wm3Rt8";

async function secretsOf(project, keys = {}) {
  const settings = { "ai.providerApiKeys": keys, "security.addDirs": [] };
  const secrets = createSecrets(openWorkspace(project.root, project.cadetHome), settings);
  await secrets.refresh();
  return secrets;
}

const manyFiles = Object.fromEntries(Array.from({ length: 2200 }, (_, index) => [`f${index}`, ""]));

test.each([
  ".env",
  ".ENV",
  "a/.env.production",
  "prod.env",
  ".envrc",
  "tls/a.pem",
  "id_rsa",
  ".ssh/work",
  ".aws/credentials",
  ".npmrc",
  "secrets.yaml",
  "secrets.prod.yaml",
  "secrets/db_password.txt",
  "secrets/stripe_key",
  "api_key.txt",
  ".token",
])("%s is a credential file", (name) => expect(isCredentialFile(`/p/${name}`)).toBe(true));

test.each([
  ".env.example",
  ".env.local.sample",
  "example.env",
  "id_rsa.pub",
  "env.ts",
  ".env.d.ts",
  "src/credentials.ts",
  "monkey",
  "tokens.json",
  "secrets.example.yaml",
  "secrets/store.go",
  "secrets/providers",
  "emails/reset_password.txt",
  "bin/token",
])("%s is not a credential file", (name) => expect(isCredentialFile(`/p/${name}`)).toBe(false));

describe("a credential file's secret is replaced", () => {
  test.each([
    [".env", `API_KEY=${canary}`, canary],
    [".env", `\ufeffAPI_KEY=${canary}\r\nPORT=1\r\n`, canary],
    [".env", Buffer.from(`\ufeffAPI_KEY=${canary}\r\n`, "utf16le"), canary],
    [".env", `export api_key = "${canary}" # the real one`, canary],
    [".env", `export A=1 DB_PASS=hunter22 B=2`, "hunter22"],
    [".env", `# OLD_TOKEN=${canary}`, canary],
    [".env", `# The old token: ${canary}, until May.`, canary],
    [".env", "# DB_PASSWORD=correct horse battery", "correct horse battery"],
    [".env", `export A=1 DB_PASS="two words 7" B=2`, "two words 7"],
    ["secrets.yaml", "db:\n  # password: hunter22\n", "hunter22"],
    [".env", `NAME="unclosed\nDB_PASSWORD=swordfish\nB="x"`, "swordfish"],
    [".env", "DB_PASSWORD='correct horse battery'", "correct horse battery"],
    [".env", 'DB_PASSWORD="say \\"hi\\" 42"', 'say "hi" 42'],
    [".env", "DB_PASSWORD=abc#def123", "abc#def123"],
    [".env", "PASSWORD_EMAIL=Autumn2025x", "Autumn2025x"],
    [".env", "MAILGUN_KEY=hunter22", "hunter22"],
    [".env", `UNTELLING_NAME=${canary}`, canary],
    [".env", "DATABASE_URL=postgres://app:s3cr%40t-pw@db:5432/app", "s3cr@t-pw"],
    [".env", "CONNECTION=Server=db;User=app;Password=hunter22;", "hunter22"],
    ["credentials.json", JSON.stringify({ installed: { id: 1, clientSecret: "hunter22" } }), "hunter22"],
    ["secrets.yaml", "db:\n  password: hunter22\n", "hunter22"],
    ["secrets.yaml", `note: |\n  ${canary}\n`, canary],
    ["secrets.prod.yaml", "db:\n  password: Summer2024!prod\n", "Summer2024!prod"],
    ["db_password.txt", "Summer2024!\n", "Summer2024!"],
    [".token", `${canary}\n`, canary],
    [".npmrc", "//registry.example.com/:_authToken=hunter22", "hunter22"],
    [".netrc", "machine example.com login me password hunter22", "hunter22"],
    [".pgpass", "db:5432:app:me:hunter22", "hunter22"],
    [".git-credentials", "https://me:hunter22@example.com", "hunter22"],
    [".git/config", `[remote "origin"]\n\turl = https://x:${canary}@example.com/r.git`, canary],
    ["config/master.key", "0a1b2c3d4e5f60718293a4b5c6d7e8f9\n", "0a1b2c3d4e5f60718293a4b5c6d7e8f9"],
  ])("%s holding %j", async (name, content, secret) => {
    using project = tempProject({ [name]: content });
    expect((await secretsOf(project)).redact(`<${secret}>`)).toBe(`<${placeholder}>`);
  });
});

test("ordinary values are left alone", async () => {
  const ordinary = {
    PORT: "3000",
    NODE_ENV: "development",
    HOST: "api.eu-west-1.example.com",
    API_URL: "https://api.example.com/v1",
    MODEL: "claude-sonnet-4-5-20250929",
    MAX_TOKENS: "100000000",
    TOKEN_URL: "https://example.com/oauth/token",
    KEY_FILE: "./certs/server.pem",
    PROJECT_ID: "0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9",
    SORT_KEY: "created_at",
    APP_CLASS: "MyApplicationServer2",
    POSTGRES_DB: "storefront",
    AUTH_TOKEN_KEY: "access_token",
    TOKEN_MODEL: "gpt-4o-mini",
    TOKEN_ENCODING: "cl100k_base",
    PASSWORD_RESET_TEMPLATE: "emails/reset.html",
    MAX_TOKEN: "10000000",
    PASSWORD_HASHER: "argon2",
    ALLOWED_AUTH_PROVIDERS: "GOOGLE,GITHUB,EMAIL",
    AUTH_MODEL: "App\\Models\\User",
    AUTH_SERVER: "http://localhost:8080/auth/v1",
    AUTH_ADMIN: "admin@example.com",
    REFRESH_TOKEN_VALIDITY: "604800000",
    REDIS_PASSWORD: "password",
    STRIPE_SECRET: "your-secret-here",
    DATABASE_URL: "postgres://postgres:postgres@localhost:5432/app",
  };
  const text = Object.entries(ordinary)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");
  using project = tempProject({ ".env": text, ".env.example": `API_KEY=${canary}` });
  expect((await secretsOf(project)).redact(text + canary)).toBe(text + canary);
});

test.each([
  ["# Webhook secret: shown once, on the billing page.", "shown once, on the billing page."],
  ["# With REQUIRE_TOKEN=false, anyone may call it.", "verbose=false, strict=true"],
  ['# curl -H "Authorization: Bearer $(cat jwt)" localhost', 'Bearer $(cat jwt)"'],
  ["# Pairs look like `a:key1=first1;key2=other2`, in any order.", "`other2`, and"],
  ['SIGNING_SECRET="<random 32 bytes>"', '"<random 32 bytes>"'],
  ['HEADERS={"Authorization":"Bearer tok_..."}', 'auth = "Bearer " + token'],
  ["AUTH_GITHUB_ID=7f3a9c1e5b2d8f4a6c0e", "7f3a9c1e5b2d8f4a6c0e"],
])("the line %j in .env does not hide %j", async (line, text) => {
  using project = tempProject({ ".env": `${line}\n` });
  expect((await secretsOf(project)).redact(text)).toBe(text);
});

test.each([
  ["GITHUB_TOKEN", canary, true],
  ["AWS_SECRET_ACCESS_KEY", canary, true],
  ["SERVICE_CREDS", canary, true],
  ["HTTPS_PROXY", `http://me:${canary}@proxy:8080`, true],
  ["GITHUB_SHA", "0a1b2c3d4e5f60718293a4b5c6d7e8f9", false],
  ["SSH_AUTH_SOCK", "/tmp/ssh-a1b2c3/agent.1", false],
  ["PWD", "/home/me/project2", false],
  ["GIT_AUTHOR_NAME", "test-author-1", false],
])("the variable %s=%s holds a secret: %p", (name, value, isSecret) => {
  expect([...new Set(secretsOfVariable(name, value))]).toEqual(isSecret ? [canary] : []);
});

test("a saved key and one learned later are replaced, and a local server's stand-in is not", async () => {
  using project = tempProject();
  const secrets = await secretsOf(project, { openai: canary, local: "ollama" });
  secrets.add("later-9x8y7z");
  secrets.add("");
  expect(secrets.redact(`${canary} later-9x8y7z ollama`)).toBe(`${placeholder} ${placeholder} ollama`);
});

describe("in a project too large to search at the start", () => {
  const files = { ...manyFiles, "services/api/.env": `TOKEN=${canary}`, "services/api/log": "" };

  test.each([
    ["any program", () => "anything"],
    ["a search above it", (project) => ({ paths: [], trees: [project.path("services")] })],
    ["a read beside it", (project) => ({ paths: [project.path("services/api/log")], trees: [] })],
  ])("a nested file is known before %s", async (_, exposed) => {
    using project = tempProject(files);
    const secrets = await secretsOf(project);
    await secrets.refresh(exposed(project));
    expect(secrets.redact(canary)).toBe(placeholder);
  });

  test("a nested file is looked for when text seems copied from one", async () => {
    using project = tempProject(files);
    expect((await secretsOf(project)).redact(`TOKEN=${canary}`)).toBe(`TOKEN=${placeholder}`);
  });

  test("a nested file is found while the model thinks", async () => {
    using project = tempProject(files);
    const secrets = await secretsOf(project);
    expect(await until(() => secrets.redact(canary) === placeholder)).toBe(true);
  });

  test("a file made or changed during the run is picked up once output could hold its value, and its old value stays hidden", async () => {
    using project = tempProject(manyFiles);
    const secrets = await secretsOf(project);
    for (const version of ["first", "other", "third"]) {
      project.write("d77/new/.env", `TOKEN=${version}-1a2b3c`);
      await secrets.refresh("anything", `${version}-1a2b3c`);
    }
    expect(secrets.redact("first-1a2b3c other-1a2b3c third-1a2b3c")).toBe(Array(3).fill(placeholder).join(" "));
  });
});

test("a linked .env is read, and a named pipe or a loop of links is passed over", async () => {
  using project = tempProject({ "../common": `TOKEN=${canary}` });
  symlinkSync("../common", project.path(".env"));
  symlinkSync(".env.loop", project.path(".env.loop"));
  Bun.spawnSync(["mkfifo", project.path(".env.pipe")]);
  expect((await secretsOf(project)).redact(canary)).toBe(placeholder);
});

test("a value that a diff shows from a credential file's past is replaced", async () => {
  using project = tempProject(
    { "api/.env": `PORT=3000\nTOKEN=${canary}\n`, "a.txt": "token = getToken123();\n" },
    { git: true },
  );
  project.git("rm", "-qr", ".");
  const shown = (await secretsOf(project)).redact(project.git("diff", "--cached"));
  expect(shown).toContain(`-PORT=3000\n-TOKEN=${placeholder}\n`);
  expect(shown).toContain("getToken123");
});

describe("a private key", () => {
  const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
  const body = pem.trim().split("\n").slice(1, -1);
  const numbered = pem.replace(/^/gm, "12\t");

  test.each([
    ["plain", pem],
    ["numbered", numbered],
    ["JSON", JSON.stringify({ pem })],
  ])("is replaced in %s text from any file", async (_, text) => {
    using project = tempProject();
    const shown = (await secretsOf(project)).redact(text);
    expect(shown).toBe(body.reduce((rest, line) => rest.replace(line, placeholder), text));
  });

  test("is replaced when it arrives a character at a time", async () => {
    using project = tempProject();
    const stream = (await secretsOf(project)).stream();
    const shown = [...pem].map((character) => stream.push(character)).join("") + stream.end();
    expect(shown).toBe(body.reduce((rest, line) => rest.replace(line, placeholder), pem));
  });

  test("is replaced line by line when it is in a key file", async () => {
    using project = tempProject({ "tls.key": pem });
    expect((await secretsOf(project)).redact(body[1])).toBe(placeholder);
  });

  test("that is only mentioned in source code is left alone", async () => {
    using project = tempProject();
    const code = 'const header = "-----BEGIN PRIVATE KEY-----";\nreturn decodeBase64Body2(header);';
    expect((await secretsOf(project)).redact(code)).toBe(code);
  });
});

describe("for any secret and any text around it", () => {
  const secret = fc.string({ minLength: 8, maxLength: 40 }).map((middle) => `k1${middle}9z`);
  const options = { seed: 3, numRuns: 200 };

  async function knowing(project, ...values) {
    const secrets = await secretsOf(project);
    for (const value of values) secrets.add(value);
    return secrets;
  }

  test("JSON stays valid and loses the secret, also when it is nested", async () => {
    using project = tempProject();
    const holds = async (value, around) => {
      const secrets = await knowing(project, value);
      const text = `${around} ${value} ${around}`;
      const { plain, nested } = JSON.parse(
        secrets.redact(JSON.stringify({ plain: text, nested: JSON.stringify(text) })),
      );
      expect([plain, JSON.parse(nested)]).toEqual(Array(2).fill(`${around} ${placeholder} ${around}`));
    };
    await fc.assert(fc.asyncProperty(secret, fc.string(), holds), options);
  });

  test("output in chunks comes out as it would whole", async () => {
    using project = tempProject();
    const holds = async (value, around, size) => {
      const secrets = await knowing(project, value);
      const text = `${around} ${value}${value} ${around}`;
      const stream = secrets.stream();
      const chunks = text.match(new RegExp(`.{1,${size}}`, "gs"));
      expect(chunks.map((chunk) => stream.push(chunk)).join("") + stream.end()).toBe(secrets.redact(text));
    };
    await fc.assert(fc.asyncProperty(secret, fc.string(), fc.integer({ min: 1, max: 30 }), holds), options);
  });

  test("a cut leaves fewer than eight of its characters at either side", async () => {
    using project = tempProject();
    const secrets = await knowing(project, canary);
    for (let limit = 2; limit < 2 * canary.length; limit++) {
      const shown = secrets.redact(keepEnds(canary + " ".repeat(99) + canary, limit, () => "cut"));
      expect(shown).not.toContain(canary.slice(0, 8));
      expect(shown).not.toContain(canary.slice(-8));
    }
  });

  test("a start that a script printed with dots after it is replaced", async () => {
    using project = tempProject();
    expect((await knowing(project, canary)).redact(`${canary.slice(0, 12)}...`)).toBe(`${placeholder}...`);
  });

  test("secrets that overlap leave nothing of each other", async () => {
    using project = tempProject();
    const secrets = await knowing(project, "aaa111bbb222", "bbb222ccc333");
    expect(secrets.redact("<aaa111bbb222ccc333>")).toBe(`<${placeholder}>`);
  });
});
