package differential;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** One case on both servers, a step at a time. */
final class Duel {
    private final Player oracle;
    private final Player subject;
    private final StockFaults faults = new StockFaults();

    record Answers(List<String> expected, List<String> actual, boolean differ) {
    }

    Duel(Side oracle, Side subject, Term schema) throws IOException {
        this.oracle = oracle.newPlayer(schema);
        this.subject = subject.newPlayer(schema);
    }

    /** Plays a case, and adds it to the text with the answers as comments. True if any differ. */
    static boolean narrate(Side oracle, Side subject, List<Term> steps, StringBuilder text)
        throws IOException {
        Duel duel = new Duel(oracle, subject, steps.get(0));
        text.append(steps.get(0)).append('\n');
        boolean differ = false;
        for (Term step : steps.subList(1, steps.size())) {
            Answers answers = duel.play(step);
            text.append(step).append('\n');
            if (!answers.expected.equals(answers.actual)) {
                text.append("# HBase:  ").append(show(answers.expected)).append("\n# Dorsal: ")
                    .append(show(answers.actual)).append('\n');
            } else if (!String.join("", answers.expected).isEmpty()) {
                text.append("# both:   ").append(show(answers.expected)).append('\n');
            }
            differ |= answers.differ;
        }
        return differ;
    }

    Answers play(Term step) throws IOException {
        faults.note(step);
        List<String> expected = oracle.play(step);
        List<String> actual = subject.play(step);
        List<Term> operations = RandomCase.operations(step);
        return new Answers(expected, actual, IntStream.range(0, operations.size()).anyMatch(
            i -> !expected.get(i).equals(actual.get(i))
                && !faults.excuses(operations.get(i), expected.get(i), actual.get(i))));
    }

    private static String show(List<String> answers) {
        return String.join(" | ",
            answers.stream().map(answer -> answer.isEmpty() ? "nothing" : answer).toList());
    }
}
