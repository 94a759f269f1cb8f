// Opens the dashboard in headless Chromium, and fails on any error in the page.

const { execFileSync } = require("node:child_process");
const { chromium } = require("playwright-core");

const PATIENCE_MS = 120_000;

exports.launch = () => {
  const program = process.env.FOREMAN_CHROMIUM || "chromium";
  const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
};

/** Runs `scenario` on the page at `url`. It is given the page, and ways to wait for text on it. */
exports.browse = async (url, scenario) => {
  const browser = await exports.launch();
  const context = await browser.newContext();
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));

  /** Waits for one element that holds all the texts. */
  const see = (selector, ...texts) =>
    texts.reduce((found, hasText) => found.filter({ hasText }), page.locator(selector)).first().waitFor();
  const open = (tab) => page.getByRole("navigation").getByRole("link", { name: tab }).click();
  try {
    await page.goto(url);
    await see("h1", "Command centre");
    await scenario({ page, see, open, browser });
    if (faults.length) throw new Error(faults.join("\n"));
  } catch (error) {
    console.error(error, faults, await page.innerText("body"));
    process.exitCode = 1;
  } finally {
    await browser.close();
  }
};
