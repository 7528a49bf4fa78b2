/* The status page: it polls the server, and hands each answer to its parts. */
import { age, bytes, count, cpu, duration, element } from "./format.js";
import { LIST_TYPES, ListView } from "./lists.js";
import { bytesAxis, decimalAxis, durationAxis, Plot } from "./plot.js";

/** @typedef {import("./format.js").Status} Status */

const POLL_MS = 2000;
const PATIENCE_MS = 8000;
const NOTICES_MAX = 3;

/**
 * @param {string} label
 * @param {string} field
 * @param {"server" | "store"} [section]
 * @returns {import("./plot.js").Series}
 */
function series(label, field, section = "server") {
    return { label, read: (status) => status[section][field] };
}

/** @type {(status: Status) => number} */
const meanCpu = ({ server }) => server.cpu_ns_per_second / server.lcores;

/** @type {(status: Status) => number} */
const busiestCpu = ({ cores }) =>
    Math.max(...cores.entries.map((core) => Number(core.cpu_ns_per_second)));

/** @type {import("./plot.js").PlotType[]} */
const PLOT_TYPES = [
    {
        title: "Requests a second", format: count, axis: decimalAxis,
        series: [series("requests", "requests_per_second"),
                 series("refused", "refusals_per_second")],
    },
    {
        title: "Rows a second", format: count, axis: decimalAxis,
        series: [series("read", "rows_read_per_second"),
                 series("written", "rows_written_per_second")],
    },
    {
        title: "Latency", format: duration, axis: durationAxis,
        series: [series("p50", "recent_p50_ns"), series("p99", "recent_p99_ns"),
                 series("p99 wait", "recent_wait_p99_ns")],
    },
    {
        title: "CPU in calls", format: cpu, axis: (highest) => decimalAxis(Math.max(highest, 2e7)),
        series: [{ label: "mean", read: meanCpu }, { label: "busiest lcore", read: busiestCpu }],
    },
    {
        title: "Connections", format: count, axis: decimalAxis,
        series: [series("open", "connections_open"),
                 series("new a second", "connections_per_second")],
    },
    {
        title: "Memory", format: bytes, axis: bytesAxis,
        series: [series("memstores", "memstore_bytes", "store"),
                 series("block cache", "cache_bytes", "store")],
    },
];

/**
 * @param {string} selector
 * @returns {Element}
 */
function part(selector) {
    return /** @type {Element} */ (document.querySelector(selector));
}

/** @param {Status} status */
function showTiles(status) {
    const { server, store } = status;
    const tiles = [
        ["Requests a second", count(server.requests_per_second),
         `${count(server.request_count)} in all`],
        ["Latency, p99", duration(server.recent_p99_ns), `p50 ${duration(server.recent_p50_ns)}`],
        ["CPU in calls", cpu(meanCpu(status)), `busiest lcore ${cpu(busiestCpu(status))}`],
        ["Calls waiting", count(server.calls_queued), `${count(server.refusals)} refused in all`],
        ["Connections", count(server.connections_open), `${count(server.connections)} in all`],
        ["Memory", bytes(store.memstore_bytes + store.cache_bytes),
         `of ${bytes(store.memory_budget_bytes)}`],
    ];
    part("#tiles").replaceChildren(...tiles.map(([title, figure, note]) => element("div", "",
        element("dt", "", title), element("dd", "figure", figure), element("dd", "note", note))));
}

/** @param {Status} status */
function showNotices({ server, clients, peers }) {
    const named = clients.entries.filter((client) => client.connects_per_query)
        .slice(0, NOTICES_MAX);
    const notices = named.map((client) => element("p", "",
        element("b", "", `${client.user} at ${client.address}`),
        ` opens a connection for each query, ${count(Number(client.connections_per_second))} ` +
        "a second. It should keep one open."));
    const unnamed = server.clients_connecting_per_query - named.length;
    if (unnamed > 0) {
        notices.push(element("p", "", `More clients that connect for each query: ${unnamed}.`));
    }
    const failing = peers.entries.filter((peer) => peer.is_failing).slice(0, NOTICES_MAX);
    notices.push(...failing.map((peer) => element("p", "",
        element("b", "", `Peer ${peer.peer}`), ` gets no edits: ${peer.last_error}`)));
    if (!server.is_detailed) {
        notices.push(element("p", "", "With dorsal.stats.detailed=false there are no " +
                                      "latencies, hot rows or clients."));
    }
    part("#notices").replaceChildren(...notices);
}

/** @param {import("./format.js").Server} server */
function showIdentity(server) {
    const address = server.name.split(",", 2).join(":");
    document.title = `Dorsal ${address}`;
    part("#address").textContent = address;
    part("#about").textContent = `version ${server.version} · up ${age(server.uptime_ms)} · ` +
                                 `lcores ${server.lcores} · regions ${server.regions}`;
}

/**
 * @param {string} health
 * @param {boolean} isStale
 */
function showHealth(health, isStale) {
    const text = health === "ok" ? "Serving" : health.charAt(0).toUpperCase() + health.slice(1);
    const badge = part("#health");
    if (badge.textContent !== text) { // A screen reader would say it again.
        badge.textContent = text;
    }
    badge.className = health === "ok" ? "good" : "bad";
    part("main").classList.toggle("stale", isStale);
}

/** @returns {Promise<Status | string>} A string says why there is no status. */
async function fetchStatus() {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), PATIENCE_MS);
    try {
        const response = await fetch("status.json", { signal: controller.signal });
        return response.ok ? await response.json() : (await response.text()).trim();
    } catch {
        return "the server does not answer";
    } finally {
        clearTimeout(timer);
    }
}

const plots = PLOT_TYPES.map((type) => new Plot(type));
const lists = LIST_TYPES.map((type) => new ListView(type));
let isPaused = false;

/** @returns {Promise<void>} */
async function refresh() {
    const status = await fetchStatus();
    if (typeof status === "string") {
        showHealth(status, true);
        return;
    }
    showHealth(status.server.health, false);
    showIdentity(status.server);
    showNotices(status);
    showTiles(status);
    [...plots, ...lists].forEach((view) => view.record(status));
}

/** @returns {Promise<void>} */
async function poll() {
    if (!isPaused) {
        await refresh();
    }
    setTimeout(poll, POLL_MS);
}

part("#plots").append(...plots.map((plot) => plot.card));
part("#lists").append(...lists.map((list) => list.card));
part("#pause").addEventListener("click", () => {
    isPaused = !isPaused;
    part("#pause").textContent = isPaused ? "Resume" : "Pause";
});
poll();
