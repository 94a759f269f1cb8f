// Usage: node measure.cjs <foreman> <small project> <large project>. See scripts/bench-dashboard.

const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { launch } = require("../../tests/stories/dashboard/browser.cjs");

const [foreman, ...folders] = process.argv.slice(2);
const RUNS = 21;
const IDLE_SECONDS = 20;

/** Each view's address, and what it asks of the server beside the headline. */
const VIEWS = {
  centre: ["centre", "feed"],
  "centre?before=5000": ["centre", "feed?before=5000"],
  waiting: ["decisions"],
  stories: ["stories"],
  "stories?show=done&page=9": ["stories?show=done&page=9"],
  "stories?search=h-2": ["stories?search=h-2"],
  "story?id=H-250": ["story?id=H-250"],
  report: ["report"],
  settings: ["settings"],
};

async function start(cwd, browser) {
  const server = spawn(foreman, ["dashboard"], { cwd, stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => server.kill());
  const url = new URL(String(await once(server.stdout, "data")).trim());
  return { cwd, server, url, page: await browser.newPage() };
}

const timed = (work) => async (project) => {
  const started = performance.now();
  await work(project);
  return performance.now() - started;
};

/** Sorted samples for each project, taken in turn so that load hits both alike. The first only warms up. */
async function samples(projects, sample) {
  const all = projects.map(() => []);
  for (let run = 0; run <= RUNS; run++) for (const [which, project] of projects.entries()) all[which].push(await sample(project));
  return all.map((times) => times.slice(1).sort((a, b) => a - b));
}

const median = (times) => times[RUNS >> 1];
const row = (name, [small, large], ratio = (large / small).toFixed(2)) =>
  console.log(`  ${name.padEnd(34)}${[small.toFixed(1), large.toFixed(1), ratio].map((figure) => figure.padStart(8)).join("")}`);

const ask = (routes) => async ({ url }) => {
  for (const route of ["headline", ...routes]) {
    const response = await fetch(`${url.origin}/api/${route}${route.includes("?") ? "&" : "?"}${url.searchParams}`);
    const body = await response.text();
    if (!response.ok) throw new Error(`${route}: ${body}`);
  }
};

const load = (view) => async ({ page, url }) => {
  await page.goto("about:blank");
  await page.goto(`${url}#/${view}`);
  await page.waitForFunction(() => document.querySelector("h1"));
};

/** From just before another process commits an event, to the frame that shows it. */
async function latency({ cwd, page }) {
  const text = `news ${Math.random()}`;
  await page.evaluate((text) => {
    window.shown = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(".feed").textContent.includes(text)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(Date.now()));
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
  }, text);
  await sleep(Math.random() * 50);
  const written = Number(execFileSync("python3", [`${__dirname}/history.py`, "event", text], { cwd }));
  return (await page.evaluate(() => window.shown)) - written;
}

/** The server's and the page's use of one core, in percent. */
async function idle({ server, page }) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const seconds = async () => {
    const [user, system] = fs.readFileSync(`/proc/${server.pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13).map(Number);
    const { metrics } = await session.send("Performance.getMetrics");
    return [(user + system) / 100, metrics.find(({ name }) => name === "TaskDuration").value];
  };
  const before = await seconds();
  await sleep(IDLE_SECONDS * 1000);
  return (await seconds()).map((after, which) => ((after - before[which]) / IDLE_SECONDS) * 100);
}

async function main() {
  const browser = await launch();
  const projects = await Promise.all(folders.map((folder) => start(folder, browser)));
  const compare = async (name, work) => row(name, (await samples(projects, timed(work))).map(median));
  console.log(`Medians of ${RUNS} interleaved runs in ms, with ${folders.join(" and ")} stories of 100 events each, and their ratio`);
  await compare("foreman report", ({ cwd }) => execFileSync(foreman, ["report"], { cwd }));
  console.log("The server's answers to each view");
  for (const [view, routes] of Object.entries(VIEWS)) await compare(view, ask(routes));
  console.log("Each view loaded and drawn in Chromium");
  for (const view of Object.keys(VIEWS)) await compare(view, load(view));

  await Promise.all(projects.map(load("centre")));
  const latencies = await samples(projects, latency);
  console.log("From an event to the page");
  row("median", latencies.map(median));
  row("slowest", latencies.map((times) => times.at(-1)));
  const use = await Promise.all(projects.map(idle));
  console.log("Idle, in percent of a core");
  ["server", "page"].forEach((name, which) => row(name, use.map((figures) => figures[which]), ""));
  await browser.close();
  process.exit();
}

main();
