package differential;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Shortens a case whose last step gets different answers, for as long as some step still does. A
 * trial needs a new table on both servers, unless it only changes a final read.
 */
final class Shrinker {
    private final Side oracle;
    private final Side subject;
    private List<Term> shortest;
    private Duel played;

    Shrinker(Side oracle, Side subject) {
        this.oracle = oracle;
        this.subject = subject;
    }

    /** Gives the case as it came if the difference does not show again. */
    List<Term> shrink(List<Term> steps) throws IOException {
        List<Term> history = steps.subList(1, steps.size() - 1);
        Term last = steps.get(steps.size() - 1);
        List<Term> unbatched = history.stream().map(RandomCase::operations).flatMap(List::stream)
            .filter(step -> !Player.isRead(step)).toList();
        if (!attempt(join(steps.get(0), unbatched, last)) && !attempt(steps)) {
            return steps;
        }
        List<Term> before;
        do {
            before = shortest;
            if (Player.isRead(shortest.get(shortest.size() - 1))) {
                simplify(shortest.size() - 1);
            }
            dropSteps(Player::isUpkeep);
            dropSteps(step -> !Player.isUpkeep(step));
            for (int place = shortest.size() - 1; place >= 0; place--) {
                simplify(place);
            }
        } while (!shortest.equals(before));
        return shortest;
    }

    /** Tries without ever shorter runs of steps. In the order of rows, most runs do not matter. */
    private void dropSteps(Predicate<Term> isCandidate) throws IOException {
        List<Term> needed = new ArrayList<>(
            shortest.subList(1, shortest.size() - 1).stream().filter(isCandidate).toList());
        needed.sort(Comparator.comparing(step -> String.join(" ", step.words())));
        for (int run = needed.size(); run > 0; run = run == 1 ? 0 : (run + 1) / 2) {
            for (int first = 0; first < needed.size();) {
                List<Term> dropped = needed.subList(first, Math.min(first + run, needed.size()));
                if (attempt(shortest.stream()
                    .filter(step -> dropped.stream().noneMatch(other -> other == step)).toList())) {
                    dropped.clear();
                } else {
                    first += run;
                }
            }
        }
    }

    private void simplify(int place) throws IOException {
        for (int tried = 0; place < shortest.size();) {
            List<Term> variants = simpler(shortest.get(place));
            if (tried >= variants.size()) {
                return;
            }
            List<Term> steps = new ArrayList<>(shortest);
            steps.set(place, variants.get(tried));
            tried += attempt(steps) ? 0 : 1;
        }
    }

    /** The term less one part, or a part of a like kind in its place, or one part made simpler. */
    private static List<Term> simpler(Term term) {
        List<Term> variants = new ArrayList<>();
        for (int i = 0; i < term.parts().size(); i++) {
            List<Term> parts = new ArrayList<>(term.parts());
            parts.remove(i);
            variants.add(term.withParts(parts));
        }
        term.parts().stream().filter(part -> Filters.isFilter(term) ? Filters.isFilter(part)
            : Requests.isAction(part)).forEach(variants::add);
        for (int i = 0; i < term.parts().size(); i++) {
            for (Term variant : simpler(term.parts().get(i))) {
                List<Term> parts = new ArrayList<>(term.parts());
                parts.set(i, variant);
                variants.add(term.withParts(parts));
            }
        }
        return variants;
    }

    /** If the servers differ on these steps, they become the shortest, up to that difference. */
    private boolean attempt(List<Term> steps) throws IOException {
        Term schema = steps.get(0);
        if (!CaseTable.isValid(schema) || !steps.stream().skip(1).allMatch(Player::canSend)) {
            return false;
        }
        int last = steps.size() - 1;
        boolean onlyReadsAgain = shortest != null && Player.isRead(steps.get(last))
            && Player.isRead(shortest.get(shortest.size() - 1))
            && steps.subList(0, last).equals(shortest.subList(0, shortest.size() - 1));
        Duel duel = onlyReadsAgain ? played : new Duel(oracle, subject, schema);
        for (int place = onlyReadsAgain ? last : 1; place <= last; place++) {
            if (duel.play(steps.get(place)).differ()) {
                shortest = steps.subList(0, place + 1);
                played = duel;
                return true;
            }
        }
        return false;
    }

    private static List<Term> join(Term first, List<Term> middle, Term last) {
        return Stream.of(List.of(first), middle, List.of(last)).flatMap(List::stream).toList();
    }
}
