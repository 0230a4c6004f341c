package org.edgeleaf.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.json.JSONException;
import org.json.JSONObject;

/** The times of one kind of call, summarised as edgeleaf.measure.latency does on a laptop. */
final class Timings {
    private final List<Double> milliseconds = new ArrayList<>();

    static double millisecondsSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e6;
    }

    void add(double taken) {
        milliseconds.add(taken);
    }

    /** Null if nothing was timed. */
    JSONObject summary() throws JSONException {
        if (milliseconds.isEmpty()) {
            return null;
        }
        Collections.sort(milliseconds);
        double total = 0;
        for (double taken : milliseconds) {
            total += taken;
        }
        return new JSONObject()
                .put("p50", percentile(50))
                .put("p90", percentile(90))
                .put("p99", percentile(99))
                .put("mean", total / milliseconds.size())
                .put("calls", milliseconds.size());
    }

    private double percentile(int percent) {
        double rank = (milliseconds.size() - 1) * percent / 100.0;
        double below = milliseconds.get((int) rank);
        return below + (milliseconds.get((int) Math.ceil(rank)) - below) * (rank - (int) rank);
    }
}
