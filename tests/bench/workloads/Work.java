import java.util.Random;
import java.util.TreeMap;

/** Fills and trims a map for the number of seconds given. */
public class Work {
    public static void main(String[] arguments) {
        long end = System.nanoTime() + (long) (1e9 * Double.parseDouble(arguments[0]));
        TreeMap<String, Integer> counts = new TreeMap<>();
        Random random = new Random(1);

        while (System.nanoTime() < end) {
            counts.merge(Integer.toHexString(random.nextInt()), 1, Integer::sum);
            if (counts.size() > 50_000)
                counts.headMap("8").clear();
        }
    }
}
