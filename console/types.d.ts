// The results of the methods that the console calls, as far as it reads them. docs/socket.md has all.

type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
type Params = Record<string, Json | undefined>;
type Child = Node | string | number | null | undefined | false;
/** Fills `root`, and stops all its work once `signal` is aborted. */
type Page = (
  root: HTMLElement,
  query: URLSearchParams,
  signal: AbortSignal,
) => void | Promise<void>;

interface Identity {
  token: string;
  user: string;
  role: "admin" | "reader";
}
interface Problem {
  place: string;
  message: string;
}
interface Answer {
  id: number;
  result?: unknown;
  error?: { code?: number; message: string; data?: { problems?: Problem[] } };
}
interface Traffic {
  packets: number;
  bytes: number;
}
interface Ends {
  source: string;
  destination: string;
  "source-port"?: number | null;
  "destination-port"?: number | null;
}

interface Status {
  version: string;
  dataplane: { state: string; uptime: number | null };
  revision: number | null;
  "confirm-by": string | null;
  sessions: { active: number; max: number };
  tunnels: { configured: number; up: number };
  cluster: { role: string } | null;
}

type Gauge = "packets" | "bits" | "express" | "slow" | "dropped" | "opened" | "sessions";
type Sample = { serial: number; time: number } & Record<Gauge, number | null>;
interface Core {
  cpu: number;
  roles: string[];
  "busy-percent": number;
}
interface DropCount {
  reason: string;
  packets: number;
  description: string;
}
interface Port {
  name: string;
  link: string;
  "speed-mbps": number | null;
  received: Traffic;
  sent: Traffic;
  missed: number;
  errors: number;
}
interface Tunnel {
  name: string;
  state: string;
  reason: string | null;
  peer: string | null;
}
interface Cluster {
  members: { name: string; self: boolean; role: string }[];
  paths: { up: boolean }[];
  replication: { "in-step": boolean };
  configuration: { "in-sync": boolean };
}

interface Session {
  id: number;
  protocol: string | number;
  state: string;
  policy: string;
  user: string | null;
  application: string | null;
  "from-zone": string;
  "to-zone": string;
  "from-interface": string;
  "to-interface": string;
  original: Ends;
  translated: Ends;
  age: number;
  idle: number;
  timeout: number;
  "to-server": Traffic & { express: boolean };
  "to-client": Traffic & { express: boolean };
  "why-not-express": string[];
  inspectors: string[];
  reason?: string;
}
type Grouping = "source" | "application" | "policy";
type Talker = Traffic & { sessions: number } & Partial<Record<Grouping, string>>;

interface PolicyUse {
  name: string;
  action: string;
  disabled: boolean;
  hits: number;
  "last-hit": string | null;
  sessions: number;
  bytes: number;
}
type RuleList =
  | "from"
  | "to"
  | "source"
  | "destination"
  | "source-except"
  | "destination-except"
  | "service"
  | "application"
  | "user";
type Rule = { name: string; description?: string; schedule?: string } & Partial<
  Record<RuleList, string[]>
>;
interface Rulebook {
  policies?: Rule[];
  tenants?: Record<string, { config?: Rulebook }>;
}
interface Shadow {
  list: string;
  rule: string;
  "covered-by": string;
}

interface Explanation {
  verdict: string;
  reason: string | null;
  description: string | null;
  policy: string | null;
  translated: Ends | null;
  steps: { step: string; decision: string; rule: string | null }[];
}
type RecentDrop = {
  time: string;
  reason: string;
  interface: string | null;
  protocol?: string | number;
} & Partial<Ends>;
interface LoggedEvent {
  timestamp: string;
  proto: string;
  in_iface?: string;
  src_ip: string;
  dest_ip: string;
  src_port?: number;
  dest_port?: number;
  direction?: string;
  alert?: { signature: string };
  turnpike: { event: string; policy?: string; tenant?: string; name?: string };
}

interface Change {
  op: string;
  path: string;
  old?: Json;
  new?: Json;
  before?: string | null;
}
interface Outcome {
  revision: number;
  changed: boolean;
  applied: boolean;
  changes: Change[];
  ended: { count: number; sessions?: Session[] } | null;
  "needs-restart": string[] | null;
  warnings?: string[];
  shadowed?: Shadow[] | null;
}
interface Revision {
  revision: number;
  time: string;
  user: string;
  comment: string | null;
}

interface Methods {
  "cluster.get": Cluster | null;
  "config.commit": Outcome;
  "config.confirm": unknown;
  "config.diff": { changes: Change[] };
  "config.get": { revision: number; config: Record<string, Json> };
  "config.history": { revisions: Revision[] };
  "config.rollback": Outcome;
  "config.schema": { properties: Record<string, { type?: string }> };
  "config.set": Outcome;
  "cores.list": { cores: Core[] };
  "drops.list": { drops: DropCount[] };
  "drops.recent": { drops: RecentDrop[] };
  "events.recent": { alerts: LoggedEvent[]; denials: LoggedEvent[] };
  "packet.explain": Explanation;
  "policies.list": { policies: PolicyUse[] };
  "policies.shadowed": { shadowed: Shadow[] };
  "ports.list": { ports: Port[] };
  "samples.list": { samples: Sample[] };
  "sessions.clear": { ended: number };
  "sessions.list": { sessions: Session[]; cursor: number | null };
  "sessions.top": { talkers: Talker[] };
  "status.get": Status;
  "tunnels.list": { tunnels: Tunnel[] };
}

declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: { Legend: unknown };
  constructor(element: HTMLElement, rows: unknown[], options: object);
  updateOptions(options: object): void;
  destroy(): void;
}
