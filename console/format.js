// Numbers, times and addresses as people read them.

const grouped = new Intl.NumberFormat("en");
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const PREFIXES = ["", "k", "M", "G", "T", "P"];

/** @param {number} value */
export function count(value) {
  return grouped.format(value);
}

/** @param {number} value @param {string} noun */
export function counted(value, noun, plural = `${noun}s`) {
  return `${count(value)} ${value === 1 ? noun : plural}`;
}

/** Such as "1.25 Gbit/s". @param {number} value */
export function scaled(value, unit = "") {
  let step = 0;
  for (; value >= 999.5 && step < PREFIXES.length - 1; step++) value /= 1000;
  return `${threeDigits.format(value)}${unit && " "}${PREFIXES[step]}${unit}`;
}

/** Rounds down, so that 100% means all. @param {number} share */
export function percent(share) {
  return `${Math.floor(share * 1000) / 10}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
  /** @type {[size: number, name: string][]} */
  const units = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
    [1, "s"],
  ];
  const amounts = units.map(([size], i) =>
    Math.floor((i ? seconds % units[i - 1][0] : seconds) / size),
  );
  const first = amounts.findIndex((amount) => amount > 0);
  const parts = amounts.map((amount, i) => `${amount} ${units[i][1]}`);
  return first < 0 ? "0 s" : parts.slice(first, first + 2).join(" ");
}

/** In the browser's time zone, and with a date unless it is today's. @param {string | number} time */
export function moment(time) {
  const date = new Date(time);
  const clock = date.toLocaleTimeString("en-GB");
  return date.toDateString() === new Date().toDateString()
    ? clock
    : `${date.toLocaleDateString("sv")} ${clock}`;
}

/** @param {string | undefined} address @param {number | null | undefined} port */
function endpoint(address, port) {
  if (port === null || port === undefined) return address ?? "";
  return address?.includes(":") ? `[${address}]:${port}` : `${address}:${port}`;
}

/** ICMP has its identifier and type in their place. @param {string | number | undefined} protocol */
function hasPorts(protocol) {
  return protocol === "tcp" || protocol === "udp";
}

/** @param {string | number | undefined} protocol @param {Partial<Ends>} ends */
export function client(protocol, ends) {
  return endpoint(ends.source, hasPorts(protocol) ? ends["source-port"] : null);
}

/** @param {string | number | undefined} protocol @param {Partial<Ends>} ends */
export function server(protocol, ends) {
  return endpoint(ends.destination, hasPorts(protocol) ? ends["destination-port"] : null);
}

/** @param {string | number | undefined} protocol @param {Partial<Ends>} ends */
export function flow(protocol, ends) {
  return `${protocol} ${client(protocol, ends)} → ${server(protocol, ends)}`;
}
