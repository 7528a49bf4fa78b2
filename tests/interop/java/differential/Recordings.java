package differential;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.apache.hbase.thirdparty.com.google.common.hash.Hashing;

/** Stock's answers, kept in a directory so that it plays each case only once. */
record Recordings(Path directory, Side oracle) {
    private static final int ANSWER_CHARS_MAX = 200;

    /** An answer as it is kept: if long, its start and a hash. */
    static String brief(String answer) {
        String cells = Player.withoutMetrics(answer);
        return cells.length() <= ANSWER_CHARS_MAX ? answer : cells.substring(0, ANSWER_CHARS_MAX)
            + "... " + hash(cells) + answer.substring(cells.length());
    }

    /** A brief answer for each operation. */
    List<String> of(List<Term> steps) throws IOException {
        Path file = Files.createDirectories(directory).resolve(hash(steps.toString()));
        if (Files.exists(file)) {
            return Files.readAllLines(file);
        }
        Player player = oracle.newPlayer(steps.get(0));
        List<String> answers = new ArrayList<>();
        for (Term step : steps.subList(1, steps.size())) {
            player.play(step).forEach(answer -> answers.add(brief(answer)));
        }
        Files.move(Files.write(Files.createTempFile(directory, "", ".part"), answers), file,
            StandardCopyOption.ATOMIC_MOVE);
        return answers;
    }

    private static String hash(String text) {
        return Hashing.farmHashFingerprint64().hashString(text, StandardCharsets.UTF_8).toString();
    }
}
