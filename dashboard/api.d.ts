// What the server answers, as far as the page reads it. The Rust types decide: see engine/src/board.

type Timestamp = string;
type Tone = "good" | "bad" | "warn" | "busy" | "quiet";

interface Page<Item> { items: Item[]; page: number; pages: number; total: number }
interface Headline { project: string; in_work: number; waiting: number; last_event: number }

interface Centre {
  cards: Card[];
  latest: StoryRow[];
  counts: Counts;
  jobs: Work[];
  tasks: Work[];
  flows: Flow[];
  work_left_out: number;
  pause: { reason: string; until: Timestamp } | null;
  warnings: string[];
}
interface StoryRow { story: string; title: string; standing: string; rounds: number; cost_usd: number; updated: Timestamp }
interface Card {
  story: string;
  title: string;
  round: number;
  most_rounds: number;
  cost_usd: number;
  since: Timestamp;
  stages: string[];
  stage: string;
  agents: Agent[];
  own_step: Doing | null;
}
interface Doing { action: string; since: Timestamp }
interface RanOn { model: string; via: string | null; mismatch: string | null }
interface Agent { role: string; ran_on: RanOn | null; doing: Doing | null; last_result: string; seconds: number; cost_usd: number }
interface Work { label: string; status: string; error: string | null; seconds: number; progress: string | number; step?: string }
interface Flow { flow: string; status: string; done: number; members: number }

interface Feed { entries: Entry[]; older: number | null }
interface Entry { id: number; at: Timestamp; subject: string; is_story: boolean; text: string; tone: Tone; facts: string[] }

interface Waiting {
  id: string;
  story: string;
  title: string | null;
  summary: string;
  explanation: string;
  recommendation: string;
  options: { label: string; hint: string }[];
  label: string;
  takes_free_text: boolean;
  takes_a_note: boolean;
}

interface Counts { all: number; open: number; ready: number; done: number }
interface Listing extends Page<Listed> { counts: Counts; problems: string[] }
interface Listed { id: string; title: string; standing: string; depends_on: Dependency[]; record: StoryRow | null }
interface Dependency { id: string; is_met: boolean }

interface Dossier {
  story: Listed | null;
  criteria: string[];
  question: string | null;
  obstacle: string | null;
  receipt: Receipt | null;
  timeline: Span[];
  change: Change | null;
}
interface Change { from: string; to: string }
interface Span { name: string; round: number | null; start: Timestamp; end: Timestamp | null; tone: Tone; ran_on: RanOn | null; cost_usd: number | null }
interface Finding { severity: string; rule: string; where: string; observed: string; fix: string }
interface Receipt {
  story: string;
  title: string;
  outcome: string;
  commit: string | null;
  note: string | null;
  criteria: Proven[];
  gate_failures: { round: number; rule: string }[];
  checks: { run: string; status: string; seconds: number; digest: string }[];
  flags: { id: string; place: string; detail: string; accepted: string | null }[];
  verdicts: { role: string; round: number; approved: boolean; findings: Finding[]; checked: string }[];
  findings: (Finding & { role: string })[];
  disputes: { finding: string; reason: string }[];
  rounds?: number;
  cost_usd?: number;
  seconds?: number;
}
interface Proven {
  id: number;
  text: string;
  proof: string | null;
  on_base: { result: "red" | "green" | "not-shown"; reason: string | null } | null;
  after: string | null;
  evidence: string | null;
}
interface FileDiff { path: string; renamed_from: string | null; added: number | null; removed: number | null; lines: string[]; lines_left_out: number }

interface Spent { cost_usd: number; tokens_in: number; tokens_out: number; seconds: number }
interface Reported extends Spent {
  story: string;
  title: string;
  standing: string;
  rounds: number;
  concerns: { kind: string; text: string }[];
  cost_by_role: Record<string, number>;
}
interface Tally { what: string; count: number; stories: number }
interface MorningReport {
  since: Timestamp;
  covers: string;
  waiting: { id: string; story: string; summary: string }[];
  worth_a_look: Reported[];
  proven: Reported[];
  unfinished: Reported[];
  learned: { id: string; status: string; text: string }[];
  total: Spent;
  roles: (Spent & { role: string; rounds: number })[];
  models: (RanOn & { role: string; stages: number })[];
  findings: Tally[];
  denials: Tally[];
}

interface Setting { key: string; value: unknown; layer: "default" | "pack" | "team" | "personal"; group: string }
interface Schema { description?: string; properties?: Record<string, Schema> }
interface Settings { settings: Setting[]; models: string[]; schema: Schema }
