import java.io.FileReader;
import java.lang.management.ManagementFactory;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import weka.classifiers.rules.JRip;
import weka.core.Instances;
import weka.filters.Filter;
import weka.filters.unsupervised.attribute.Remove;

/**
 * Cross-validates JRip on the first k features of an ARFF file that ends with the fold and the
 * class. Arguments: the file, the number of folds, and each k. Prints a line per k and fold: the
 * CPU seconds of learning and predicting, the seed that JRip used, and its predictions.
 */
public class JRipFolds {
    public static void main(String[] arguments) throws Exception {
        Instances all = new Instances(new FileReader(arguments[0]));
        all.setClassIndex(all.numAttributes() - 1);
        for (int place = 2; place < arguments.length; place++) {
            Remove keep = new Remove();
            keep.setAttributeIndices("1-" + arguments[place] + ",last");
            keep.setInvertSelection(true);
            keep.setInputFormat(all);
            Instances top = Filter.useFilter(all, keep);
            for (int fold = 0; fold < Integer.parseInt(arguments[1]); fold++) {
                Instances train = new Instances(top, 0), test = new Instances(top, 0);
                for (int row = 0; row < all.numInstances(); row++) {
                    boolean held = all.instance(row).value(all.numAttributes() - 2) == fold;
                    (held ? test : train).add(top.instance(row));
                }
                System.out.println(learnAndPredict(train, test));
            }
        }
    }

    static String learnAndPredict(Instances train, Instances test) throws Exception {
        // This thread's time alone, so that Java's compiler and collector cost JRip nothing.
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        JRip learner = new JRip();
        learner.buildClassifier(train);
        StringBuilder predicted = new StringBuilder();
        for (int row = 0; row < test.numInstances(); row++) {
            predicted.append(" ").append((int) learner.classifyInstance(test.instance(row)));
        }
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        long seed = seedOf(train.getRandomNumberGenerator(learner.getSeed()));
        return (end - start) / 1e9 + " " + seed + predicted;
    }

    /** Weka mixes the data into the seed that it is given. */
    static long seedOf(Random unused) throws Exception {
        java.lang.reflect.Field state = Random.class.getDeclaredField("seed");
        state.setAccessible(true);
        return ((AtomicLong) state.get(unused)).get() ^ 0x5DEECE66DL;
    }
}
