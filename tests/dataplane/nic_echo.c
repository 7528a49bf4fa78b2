/*
 * Both ends of an echo over the EAL's ports.
 *
 *   nic_echo [EAL options --] IP/PREFIX GATEWAY|none serve PORT
 *   nic_echo [EAL options --] IP/PREFIX GATEWAY|none send HOST:PORT CONNECTIONS BYTES ROUNDS
 *   nic_echo [EAL options --] idle
 *
 * A server, or an idle EAL, prints "ready" and runs until SIGTERM. A sender checks
 * every byte that comes back. At the end the port's counters are printed.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "dataplane/eal.h"
#include "dataplane/nic/nic_transport.h"

#define UNSENT_BYTES_MAX MIB
#define PATTERN_PERIOD 65521 /* A prime, so that no segment size hides a slip. */

static struct loop_group *loops;
static struct transport *transport;

static struct {
    struct endpoint peer;
    size_t message_bytes;
    size_t total_bytes;
    atomic_size_t unfinished;
    uint8_t pattern[PATTERN_PERIOD];
} job;

struct sender {
    struct task task;
    struct loop *loop;
    struct stream *stream;
    size_t pattern_offset;
    size_t echoed_bytes;
};

static size_t echo(void *context, struct span bytes)
{
    struct stream *stream = context;
    buffer_append(stream_output(stream), bytes);
    if (stream_unsent_bytes(stream) > UNSENT_BYTES_MAX)
        stream_pause(stream);
    return bytes.len;
}

static void resume_echo(void *context)
{
    struct stream *stream = context;
    if (stream->is_paused && stream_unsent_bytes(stream) < UNSENT_BYTES_MAX / 2)
        stream_resume(stream);
}

static void forget(void *context, int error_number)
{
    (void)context;
    (void)error_number;
}

static void accepted(void *context, struct stream *stream)
{
    (void)context;
    static const struct stream_handler handler = { echo, resume_echo, forget };
    stream_set_handler(stream, &handler, stream);
}

static struct span pattern_at(const struct sender *sender, size_t position, size_t bytes_max)
{
    const size_t offset = (sender->pattern_offset + position) % PATTERN_PERIOD;
    return span_of(job.pattern + offset, MIN(bytes_max, PATTERN_PERIOD - offset));
}

static void send_message(struct sender *sender)
{
    for (size_t sent = 0; sent < job.message_bytes;) {
        const struct span piece =
            pattern_at(sender, sender->echoed_bytes + sent, job.message_bytes - sent);
        buffer_append(stream_output(sender->stream), piece);
        sent += piece.len;
    }
}

static size_t check_echo(void *context, struct span bytes)
{
    struct sender *sender = context;
    for (struct span rest = bytes; rest.len > 0;) {
        const struct span expected = pattern_at(sender, sender->echoed_bytes, rest.len);
        if (!span_starts_with(rest, expected))
            log_fatal("the echo is wrong after %zu bytes", sender->echoed_bytes);
        sender->echoed_bytes += expected.len;
        rest = span_after(rest, expected.len);
    }
    if (sender->echoed_bytes == job.total_bytes) {
        stream_close(sender->stream);
        if (atomic_fetch_sub(&job.unfinished, 1) == 1)
            loop_group_stop(loops);
    } else if (sender->echoed_bytes % job.message_bytes == 0) {
        send_message(sender);
    }
    return bytes.len;
}

static void fail(void *context, int error_number)
{
    (void)context;
    log_fatal("a connection ended early: %s", strerror(error_number));
}

static void start_sender(struct task *task)
{
    static const struct stream_handler handler = { .received = check_echo, .closed = fail };
    struct sender *sender = CONTAINER_OF(task, struct sender, task);
    struct error error;
    sender->stream =
        transport->connect(transport, sender->loop, job.peer, &handler, sender, &error);
    if (sender->stream == NULL)
        log_fatal("%s", error.message);
    send_message(sender);
}

static void run_senders(char **arguments)
{
    struct error error;
    if (!endpoint_parse(arguments[0], &job.peer, &error))
        log_fatal("%s", error.message);
    const unsigned count = (unsigned)strtoul(arguments[1], NULL, 10);
    job.unfinished = count;
    job.message_bytes = strtoul(arguments[2], NULL, 10);
    job.total_bytes = job.message_bytes * strtoul(arguments[3], NULL, 10);
    for (uint32_t i = 0; i < PATTERN_PERIOD; i++)
        job.pattern[i] = (uint8_t)(i * i >> 8);

    struct sender *senders = memory_alloc(count, sizeof *senders);
    for (unsigned i = 0; i < count; i++) {
        senders[i].loop = loop_group_get(loops, i % loop_group_size(loops));
        senders[i].pattern_offset = i;
        executor_post(loop_executor(senders[i].loop), &senders[i].task, start_sender);
    }
    eal_run(loops);
    free(senders);
}

static void stop(int signal_number)
{
    (void)signal_number;
    loop_group_stop(loops); /* NOLINT(bugprone-signal-handler): atomic stores and writes */
}

static void run_until_stopped(void)
{
    signal(SIGTERM, stop);
    printf("ready with %u lcores\n", eal_lcore_count());
    fflush(stdout);
    eal_run(loops);
}

static void serve(const char *port)
{
    struct endpoint local = { .port = (uint16_t)strtoul(port, NULL, 10) };
    struct error error;
    if (!transport->listen(transport, &local, (struct stream_acceptor){ accepted, NULL }, &error))
        log_fatal("%s", error.message);
    run_until_stopped();
}

static void print_counter(void *context, const char *name, uint64_t value)
{
    (void)context;
    printf("%s %" PRIu64 "\n", name, value);
}

static void use_ports(int argc, char **argv)
{
    struct nic_options options;
    struct error error;
    if (!nic_options_parse(argv[1], strcmp(argv[2], "none") == 0 ? NULL : argv[2], &options,
                           &error))
        log_fatal("%s", error.message);
    transport = nic_transport_create(loops, &options, &error);
    if (transport == NULL)
        log_fatal("%s", error.message);
    if (argc == 5)
        serve(argv[4]);
    else
        run_senders(argv + 4);
    nic_transport_read_counters(transport, print_counter, NULL);
    transport->destroy(transport);
}

int main(int argc, char **argv)
{
    const struct eal_arguments eal_arguments = eal_take_arguments(&argc, &argv);
    const bool is_idle = argc == 2 && strcmp(argv[1], "idle") == 0;
    if (!is_idle && !(argc == 5 && strcmp(argv[3], "serve") == 0) &&
        !(argc == 8 && strcmp(argv[3], "send") == 0))
        log_fatal("the top of nic_echo.c shows the usage");
    struct error error;
    if (!eal_start(eal_arguments, &error))
        log_fatal("%s", error.message);
    loops = loop_group_create(eal_lcore_count(), 100 * 1000);
    if (is_idle)
        run_until_stopped();
    else
        use_ports(argc, argv);
    loop_group_destroy(loops);
    eal_stop();
    return EXIT_SUCCESS;
}
