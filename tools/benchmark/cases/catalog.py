"""The cases, in the order in which they run."""

from benchmark.cases import (connections, flood, latency, mutator, overload, quotas, replication,
                             rivals, scaling, ycsb)
from benchmark.cases.trial import Case

CASES = (
    Case("echo", "Unpipelined Gets against a bare echo", rivals.play_echo),
    Case("redis", "Gets and Puts against Redis", rivals.play_redis),
    Case("ycsb", "YCSB A, B, C and E through the Java client", ycsb.play),
    Case("latency", "p99 against offered load, with flushes, and its plot", latency.play),
    Case("scaling", "Two lcores against one", scaling.play),
    Case("flood", "One user's Gets while another floods the server", flood.play),
    Case("overload", "Load at three times capacity", overload.play),
    Case("quota", "Quotas of 10 and 100,000 requests a second", quotas.play_accuracy),
    Case("overhead", "The cost of quotas and all statistics", quotas.play_overhead),
    Case("socket-get", "A socket per Get", connections.play_socket_per_get),
    Case("template", "A connection per query, as HbaseTemplate makes it",
         connections.play_template),
    Case("idle", "10,000 idle connections", connections.play_idle),
    Case("mutator", "Buffered Puts by libdorsal and by the Java client", mutator.play),
    Case("replication", "Draining a backlog, and the lag under light load", replication.play),
)
