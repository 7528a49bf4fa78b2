/* The page's tables: which there are, and how one is drawn. */
import { bytes, clock, count, cpu, duration, element, lag } from "./format.js";

/** @typedef {import("./format.js").Entry} Entry */
/** @typedef {import("./format.js").Status} Status */
/**
 * A title, a field, the format of a figure, and how it stands out: by a bar as long as its
 * share of the largest, or by colour unless it is 0.
 * @typedef {[string, string, import("./format.js").Format?, ("bar" | "alert")?]} Column
 */
/**
 * @typedef {object} ListType
 * @property {string} title
 * @property {(status: Status) => import("./format.js").List} read
 * @property {string} [whenEmpty] Without it, an empty list is not shown.
 * @property {boolean} [isWide]
 * @property {Column[]} columns
 */

const ROWS_AT_FIRST = 8;

/** @type {Column} */
const CPU = ["CPU", "cpu_ns_per_second", cpu, "bar"];
/** @type {Column} */
const REQUESTS = ["Requests/s", "requests_per_second", count];
/** @type {Column} */
const REFUSED = ["Refused/s", "refusals_per_second", count, "alert"];
/** @type {Column[]} */
const ROWS = [["Reads/s", "rows_read_per_second", count],
              ["Writes/s", "rows_written_per_second", count]];
/** @type {Column[]} */
const DATA = [["Requests/s", "requests_per_second", count, "bar"], ...ROWS,
              ["Memstore", "memstore_bytes", bytes], ["Files", "store_files", count],
              ["On disk", "store_file_bytes", bytes]];

/**
 * @param {import("./format.js").Figures} figures
 * @returns {import("./format.js").List}
 */
function listOf(figures) {
    const entries = Object.entries(figures).map(([counter, value]) => ({ counter, value }));
    return { count: entries.length, entries };
}

/**
 * Empty until something has been shipped here.
 * @param {Status} status
 * @returns {import("./format.js").List}
 */
function sinkOf({ sink }) {
    const entries = Object.values(sink).some((value) => value > 0) ? [sink] : [];
    return { count: entries.length, entries };
}

/** @type {ListType[]} */
export const LIST_TYPES = [
    {
        title: "Heaviest users", read: (status) => status.users, whenEmpty: "Nobody has connected.",
        columns: [["User", "user"], CPU, REQUESTS, ...ROWS, REFUSED],
    },
    {
        title: "Hottest rows", read: (status) => status.hot_rows, whenEmpty: "No row stands out.",
        columns: [["Table", "table"], ["Row", "row"], ["Reads/s", "reads_per_second", count, "bar"],
                  ["Writes/s", "writes_per_second", count, "bar"]],
    },
    {
        title: "Heaviest clients", read: (status) => status.clients, isWide: true,
        columns: [["Address", "address"], ["User", "user"], CPU, REQUESTS, ...ROWS, REFUSED,
                  ["Connections", "connections_open", count],
                  ["New/s", "connections_per_second", count],
                  ["One for each query", "connects_per_query", (is) => is ? "yes" : "no", "alert"]],
    },
    {
        title: "Recent latency", read: (status) => status.latency, whenEmpty: "No call is timed.",
        columns: [["Method", "method"], ["Calls/s", "calls_per_second", count, "bar"],
                  ["p50", "recent_p50_ns", duration], ["p99", "recent_p99_ns", duration],
                  ["p99.9", "recent_p999_ns", duration], ["Max", "recent_max_ns", duration]],
    },
    {
        title: "Queues", read: (status) => status.queues,
        columns: [["Queue", "queue"], ["Waiting", "length", count], ["Parked", "parked", count],
                  ["Calls", "calls", count], ["Shed", "shed", count, "alert"],
                  ["Dropped", "dropped", count, "alert"], ["Expired", "expired", count, "alert"]],
    },
    {
        title: "Replication peers", read: (status) => status.peers, isWide: true,
        columns: [["Peer", "peer"], ["Cluster key", "cluster_key"], ["State", "state"],
                  ["Lag", "lag_ms", lag, "bar"], ["WALs queued", "queue_length", count],
                  ["Backlog", "backlog_bytes", bytes], ["Claimed queues", "claimed_queues", count],
                  ["Shipped", "shipped_bytes", bytes], ["Entries", "shipped_entries", count],
                  ["Failures", "failures", count, "alert"]],
    },
    {
        title: "Replicated from other clusters", read: sinkOf, isWide: true,
        columns: [["Batches", "applied_batches", count], ["Entries", "applied_entries", count],
                  ["Cells", "applied_cells", count], ["Applied", "applied_bytes", bytes],
                  ["Age of the last", "last_applied_age_ms", lag], ["Open", "open_batches", count],
                  ["Failed", "failed_batches", count, "alert"]],
    },
    {
        title: "Tables", read: (status) => status.tables, isWide: true,
        columns: [["Table", "table"], ["Regions", "regions", count], ...DATA],
    },
    {
        title: "Busiest regions", read: (status) => status.regions, isWide: true,
        columns: [["Table", "table"], ["Start key", "start_key"], ["Region", "region"],
                  ["Lcore", "core", String], ...DATA],
    },
    {
        title: "Quotas", read: (status) => status.quotas, isWide: true,
        columns: [["User", "user"], ["Namespace", "namespace"], ["Table", "table"],
                  ["Type", "type"], ["Per", "unit"], ["Limit", "limit", count],
                  ["Available", "available", count], ["Admitted", "admitted", count],
                  ["Refused", "refused", count, "alert"]],
    },
    {
        title: "Slow calls", read: (status) => status.slow_calls, isWide: true,
        columns: [["Method", "method"], ["User", "user"], ["Address", "address"],
                  ["Region", "region"], ["Ended", "ended_at_ms", clock],
                  ["Took", "total_ns", duration, "bar"], ["Queued", "queued_ns", duration],
                  ["Request", "request_bytes", bytes], ["Reply", "reply_bytes", bytes]],
    },
    {
        title: "Lcores", read: (status) => status.cores,
        columns: [["Lcore", "core"], CPU, REQUESTS, ["Waiting", "calls_queued", count],
                  ["Connections", "connections_open", count], ["Scanners", "scanners_open", count]],
    },
    {
        title: "Store", read: (status) => ({ count: 1, entries: [status.store] }),
        columns: [["Files", "store_files", count], ["On disk", "store_file_bytes", bytes],
                  ["Flushes", "flushes", count], ["Compactions", "compactions", count],
                  ["To compact", "compaction_queue", count],
                  ["Delayed writes", "delayed_writes", count, "alert"]],
    },
    {
        title: "Ports", read: (status) => status.ports,
        columns: [["Port", "port"], ["Link", "is_up", (is) => is ? "up" : "down"],
                  ["Frames in", "received_frames", count], ["Frames out", "sent_frames", count],
                  ["Missed", "missed_frames", count, "alert"],
                  ["Errors in", "receive_errors", count, "alert"],
                  ["Errors out", "send_errors", count, "alert"]],
    },
    {
        title: "TCP", read: (status) => listOf(status.tcp),
        columns: [["Counter", "counter"], ["Value", "value", count]],
    },
];

/**
 * @param {Column} column
 * @param {Entry} entry
 * @param {number} largest
 * @returns {HTMLElement}
 */
function cell([, field, format, emphasis], entry, largest) {
    if (format === undefined) {
        const isCut = field === "row" && entry.is_cut === 1;
        const name = element("span", "", `${entry[field]}${isCut ? "…" : ""}`);
        name.title = name.textContent ?? "";
        return element("td", "name", name);
    }
    const value = Number(entry[field]);
    const figure = element("td", value === 0 ? "zero" : emphasis ?? "", format(value));
    if (emphasis === "bar" && value > 0) {
        figure.style.setProperty("--share", `${100 * value / largest}%`);
    }
    return figure;
}

export class ListView {
    /** @param {ListType} type */
    constructor(type) {
        this.type = type;
        /** @type {import("./format.js").List} */
        this.list = { count: 0, entries: [] };
        this.isExpanded = false;
        this.note = element("span", "note");
        this.toggle = element("button", "");
        this.toggle.addEventListener("click", () => {
            this.isExpanded = !this.isExpanded;
            this.draw();
        });
        this.scroller = element("div", "scroller");
        const heading =
            element("div", "heading", element("h2", "", type.title), this.note, this.toggle);
        this.card = element("section", type.isWide ? "wide" : "", heading, this.scroller);
        this.card.hidden = true;
    }

    /** @param {Status} status */
    record(status) {
        this.list = this.type.read(status);
        this.draw();
    }

    draw() {
        const { columns, whenEmpty } = this.type;
        const total = this.list.count;
        const entries = this.list.entries.slice(0, this.isExpanded ? total : ROWS_AT_FIRST);
        this.card.hidden = total === 0 && whenEmpty === undefined;
        this.toggle.hidden = total <= ROWS_AT_FIRST;
        this.toggle.textContent = this.isExpanded ? "Fewer" : "More";
        if (total === 0) {
            this.note.textContent = whenEmpty ?? "";
            this.scroller.replaceChildren();
            return;
        }
        this.note.textContent = entries.length < total ? `${entries.length} of ${total}` : "";
        const largest = columns.map(([, field]) =>
            Math.max(...entries.map((entry) => Number(entry[field]))));
        const titles = columns.map(([title, , format]) =>
            element("th", format === undefined ? "name" : "", title));
        const rows = entries.map((entry) =>
            element("tr", "", ...columns.map((column, i) => cell(column, entry, largest[i]))));
        this.scroller.replaceChildren(element("table", "",
            element("thead", "", element("tr", "", ...titles)), element("tbody", "", ...rows)));
    }
}
