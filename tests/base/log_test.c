#include "base/log.h"

#include "tests/support/captured_log.h"

static void assert_one_line(const char *text)
{
    assert_ptr_equal(strchr(text, '\n'), text + strlen(text) - 1);
}

TEST(a_users_text_cannot_forge_a_line_or_steer_a_terminal)
{
    struct captured_log log;
    captured_log_begin(&log);
    log_warning("table %s", "a\nFATAL b\r\x1b[2J\x7f %s");
    captured_log_end(&log);
    assert_contains(log.text, "Z WARN table a\\x0AFATAL b\\x0D\\x1B[2J\\x7F %s\n");
    assert_one_line(log.text);
}

TEST(a_long_message_of_escapes_is_cut_to_one_line)
{
    char newlines[5000] = "";
    memset(newlines, '\n', sizeof newlines - 1);
    struct captured_log log;
    captured_log_begin(&log);
    log_info("%s", newlines);
    captured_log_end(&log);
    assert_one_line(log.text);
}

TEST(binary_keys_are_printed_as_the_shell_prints_them)
{
    assert_string_equal(printable(SPAN_LITERAL("a \0\\\xff~")).text, "a \\x00\\x5C\\xFF~");
}

TEST(a_long_key_is_cut_and_marked)
{
    uint8_t key[300];
    for (size_t plain = 0; plain <= sizeof key; plain++) {
        memset(key, 0, sizeof key);
        memset(key, 'k', plain);
        const struct printable printed = printable(span_of(key, sizeof key));
        assert_string_equal(printed.text + strlen(printed.text) - 3, "...");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_users_text_cannot_forge_a_line_or_steer_a_terminal),
        cmocka_unit_test(a_long_message_of_escapes_is_cut_to_one_line),
        cmocka_unit_test(binary_keys_are_printed_as_the_shell_prints_them),
        cmocka_unit_test(a_long_key_is_cut_and_marked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
