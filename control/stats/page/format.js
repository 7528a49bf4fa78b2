/* What /status.json holds, and how its figures are written. */

/** @typedef {Record<string, number>} Figures */
/** @typedef {Record<string, number | string>} Entry */
/** @typedef {{count: number, entries: Entry[]}} List */
/**
 * @typedef {"cores" | "ports" | "queues" | "latency" | "tables" | "regions" | "users" |
 *     "clients" | "hot_rows" | "slow_calls" | "quotas" | "peers"} ListName
 */
/** @typedef {Figures & {name: string, version: string, health: string}} Server */
/**
 * @typedef {Record<ListName, List> &
 *     {taken_at_ms: number, server: Server, store: Figures, tcp: Figures, sink: Figures}} Status
 */
/** @typedef {(value: number) => string} Format */

/**
 * Three digits, in the smallest unit that needs no more.
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 * @returns {string}
 */
function scaled(value, step, units) {
    let unit = 0;
    while (value >= 999.5 && unit < units.length - 1) {
        value /= step;
        unit++;
    }
    return `${Number(value.toPrecision(3))}${units[unit]}`;
}

/** @type {Format} */
export const count = (value) => scaled(value, 1000, ["", "k", "M", "G", "T", "P"]);

/** @type {Format} */
export const bytes = (value) => scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);

/** @type {Format} */
export const duration = (ns) => ns === 0 ? "0" : scaled(ns, 1000, [" ns", " µs", " ms", " s"]);

/** @type {Format} */
export const cpu = (nsPerSecond) => `${Number((nsPerSecond / 1e7).toFixed(1))}%`;

/** @type {Format} */
export const clock = (ms) => new Date(ms).toLocaleTimeString([], { hour12: false });

/** @type {Format} */
export function age(ms) {
    const minutes = Math.floor(ms / 60000);
    const hours = Math.floor(minutes / 60);
    if (hours >= 24) {
        return `${Math.floor(hours / 24)} d ${hours % 24} h`;
    }
    if (hours > 0) {
        return `${hours} h ${minutes % 60} min`;
    }
    return minutes > 0 ? `${minutes} min` : `${Math.floor(ms / 1000)} s`;
}

/** @type {Format} */
export const lag = (ms) => ms < 60000 ? duration(ms * 1e6) : age(ms);

/**
 * The one way in which the page is built. A string becomes a text node, and never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
}
