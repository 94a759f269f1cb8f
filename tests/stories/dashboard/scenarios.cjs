// What a user does in the browser. `dashboard.rs` sets each project up, and looks at its files afterwards.
// Usage, in the project: node scenarios.cjs <scenario> <url> [argument]

const assert = require("node:assert/strict");
const fs = require("node:fs");
const http = require("node:http");
const { browse } = require("./browser.cjs");

const [name, url, argument] = process.argv.slice(2);

/** Lets the next part of the Rust test go on. */
const release = (part) => fs.writeFileSync(`../go-${part}`, "");

const scenarios = {
  async watch({ page, see, open }) {
    await see(".blank", "No story is in work");
    await page.evaluate(() => (window.wasNeverReloaded = true));
    release("build");
    await see(".card", "S-1", "Greet people", "Round 1 of 3");
    await see(".agent.at-work", "Developer", "Set to Opus, runs on Sonnet 5.6", "greet.sh");
    await see(".stages [aria-current]", "Build");
    await see(".agent.resting", "Architect", "Planned 2 files", /\$\d/);
    const clock = page.locator(".agent.at-work .figure").first();
    await clock.filter({ hasNotText: await clock.textContent() }).waitFor();
    release("developer");
    await see(".agent.at-work", "Security", "outside-1", "via Antigravity");
    await see(".card", "Round 2 of 3");
    await see(".stages [aria-current]", "Review");
    release("security");
    await see(".feed li", "S-1", "shipped as");
    await see(".feed li", "Tester: sent back", "it mumbles", /Round 1 · \w+ \d/);
    await see(".blank", "No story is in work");
    await see(".tile", "Done", "1 of 1");
    assert(await page.evaluate(() => window.wasNeverReloaded));

    await page.locator("a.story").click();
    await see(".facts", "Shipped", "2 rounds");
    await see("[aria-label=Findings] li", "Major", "it mumbles", "Tester, round 1");
    await see(".patch .added", "+echo hello");
    const round = ["Developer", "Gate", "Tester"];
    const spans = (await page.locator(".timeline .role").allTextContents()).map((span) => span.replace("✕", ""));
    assert.deepEqual(spans, ["Base check", "Architect", ...round, ...round, "Security", "Ship"]);

    await open("Report");
    await see("[aria-label='Shipped and proven']", "Greet people");
    await see("[aria-label=Models] li", "Developer", "Set to Opus, runs on Sonnet 5.6");
    await see(".chart .column", "S-1");
  },

  async answer({ page, see, open }) {
    const markup = argument;
    const staysText = async (selector) => {
      await see(selector, markup);
      assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
    };
    await staysText(".feed li");
    await open("Stories");
    await staysText("a.story");
    await page.locator("a.story").click();
    await staysText("h1");
    await open("Report");
    await staysText("[aria-label='Waiting on you']");
    await page.keyboard.press("2");
    await staysText(".decision h2");
    await staysText(".decision .explanation");
    await staysText(".choice");

    await page.getByLabel("A note for the agents").fill("Keep it short.");
    await page.locator(".decision a.story").click();
    await staysText(".notice");
    await page.goBack();
    await page.getByLabel("A note for the agents").press("Enter");
    await page.getByRole("button", { name: "French" }).click();
    await see("#toast", "French", "foreman build S-1");
    await see(".blank", "Nothing is waiting on you");
  },

  async task({ page, see, open }) {
    await see(".work", "notes", "Blocked");
    await open("Waiting on you");
    await page.getByLabel("Your answer").fill("Blue, please");
    await page.keyboard.press("Enter");
    await see("#toast .good", "Blue, please");
    await open("Command centre");
    await see(".work", "notes", "Done");
  },

  async settings({ page, see, open }) {
    const field = (key) => page.locator(`[id="roles.${key}"]`);
    const saved = (key, whose) => see(`[data-key="roles.${key}"] .aside`, whose);
    await open("Settings");
    await see("[aria-label='Agent models']");
    assert.deepEqual(
      await page.locator("[aria-label='Agent models'] label").allTextContents(),
      ["Architect", "Developer", "Tester", "Compliance", "Compliance engine", "Security", "Security engine"],
    );
    assert.equal(await field("architect.model").inputValue(), "opus");
    await field("tester.model").selectOption("Haiku");
    await saved("tester.model", "Yours");
    await field("reviewers.security.engine").fill("nonsense");
    await page.keyboard.press("Enter");
    await see("#toast .bad", "Nothing was changed");

    await page.getByRole("link", { name: "For the team" }).click();
    await see(".heading", "foreman.config.json");
    assert.equal(await field("tester.model").inputValue(), "");
    await field("reviewers.security.engine").fill("antigravity:outside-1");
    await page.keyboard.press("Enter");
    await saved("reviewers.security.engine", "Team's");
    await field("architect.model").selectOption("Same as the story session");
    await see("#toast .good", "roles.architect.model");
  },

  async strangers({ browser, page }) {
    const { origin, search } = new URL(url);
    const withoutToken = await browser.newPage();
    for (const path of ["/", "/app.js", "/api/centre"]) assert.equal((await withoutToken.goto(origin + path)).status(), 401);

    // A site on another port, in the browser that holds the cookie.
    const site = http.createServer((_, response) => response.setHeader("content-type", "text/html").end("<p>Another site"));
    await new Promise((listening) => site.listen(0, "127.0.0.1", listening).unref());
    const other = await page.context().newPage();
    const statusOf = async (action, method) => {
      await other.goto(`http://127.0.0.1:${site.address().port}/`);
      const [response] = await Promise.all([
        other.waitForResponse((response) => response.url().startsWith(origin)),
        other.evaluate((form) => document.body.appendChild(Object.assign(document.createElement("form"), form)).submit(), { action, method }),
      ]);
      await other.waitForURL((address) => address.origin === origin);
      return response.status();
    };
    assert.equal(await statusOf(`${origin}/api/settings`, "get"), 401);
    assert.equal(await statusOf(`${origin}/api/setting${search}`, "post"), 403);
  },

  async backlog({ page, see, open }) {
    await open("Stories");
    await see(".pager", "Page 1 of 2");
    await see("tr[data-key=S-2] .chip.unmet:visible", "S-1");
    await page.getByRole("link", { name: "Next" }).click();
    await see("tr", "Story 60");
    assert.equal(await page.locator("tbody tr").count(), 10);
    await page.keyboard.press("/");
    await page.keyboard.type("story 2");
    await page.locator("tr[data-key=S-60]").waitFor({ state: "detached" });

    fs.writeFileSync("stories/S-1.md", fs.readFileSync("stories/S-1.md", "utf8").replace("todo", "done"));
    await see("tr[data-key=S-2]", "Ready");
    fs.writeFileSync("stories/S-61.md", "---\nstatus: nearly\n---\n# Late\n");
    await see(".notice", "S-61.md", "nearly");

    await page.setViewportSize({ width: 360, height: 700 });
    for (const [tab, view] of [["Now", "centre"], ["Waiting", "waiting"], ["Stories", "stories"], ["Report", "report"], ["Settings", "settings"]]) {
      await open(tab);
      await see(`[data-view=${view}] h1`);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, `${view} fits a phone`);
    }
  },
};

browse(url, scenarios[name]);
