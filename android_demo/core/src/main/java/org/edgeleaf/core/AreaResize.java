package org.edgeleaf.core;

import java.util.Arrays;

/** The resize rule of export/README.md, in exact integer arithmetic. */
final class AreaResize {
    private AreaResize() {}

    /** The source pixels under one output pixel, along one axis, and how much of each is covered. */
    private static final class Span {
        final int first;
        final int[] overlaps;

        Span(int output, int outputs, int sources) {
            long start = (long) output * sources;
            long end = start + sources;
            first = (int) (start / outputs);
            overlaps = new int[(int) ((end - 1) / outputs) - first + 1];
            for (int i = 0; i < overlaps.length; i++) {
                long sourceStart = (long) (first + i) * outputs;
                overlaps[i] = (int) (Math.min(end, sourceStart + outputs) - Math.max(start, sourceStart));
            }
        }
    }

    static Pixels resize(Decoder.Rows source, int width, int height) {
        Span[] columns = new Span[width];
        for (int x = 0; x < width; x++) {
            columns[x] = new Span(x, width, source.width());
        }
        long area = (long) source.width() * source.height();
        int[] colours = new int[source.width()];
        int[] rowSums = new int[3 * width];
        long[] sums = new long[3 * width];
        int summedRow = -1;
        Pixels resized = new Pixels(width, height);
        for (int y = 0; y < height; y++) {
            Span rows = new Span(y, height, source.height());
            Arrays.fill(sums, area / 2);
            for (int i = 0; i < rows.overlaps.length; i++) {
                if (rows.first + i != summedRow) { // a row on a boundary serves two outputs
                    summedRow = rows.first + i;
                    source.read(summedRow, colours);
                    sumAcross(colours, columns, rowSums);
                }
                for (int j = 0; j < sums.length; j++) {
                    sums[j] += (long) rows.overlaps[i] * rowSums[j];
                }
            }
            for (int j = 0; j < sums.length; j++) {
                resized.rgb[y * sums.length + j] = (byte) (sums[j] / area);
            }
        }
        return resized;
    }

    private static void sumAcross(int[] colours, Span[] columns, int[] sums) {
        for (int x = 0; x < columns.length; x++) {
            int[] overlaps = columns[x].overlaps;
            int red = 0;
            int green = 0;
            int blue = 0;
            for (int i = 0; i < overlaps.length; i++) {
                int colour = onWhite(colours[columns[x].first + i]);
                red += overlaps[i] * (colour >> 16 & 0xFF);
                green += overlaps[i] * (colour >> 8 & 0xFF);
                blue += overlaps[i] * (colour & 0xFF);
            }
            sums[3 * x] = red;
            sums[3 * x + 1] = green;
            sums[3 * x + 2] = blue;
        }
    }

    private static int onWhite(int colour) {
        int alpha = colour >>> 24;
        if (alpha == 255) {
            return colour;
        }
        int blended = 0;
        for (int shift = 0; shift < 24; shift += 8) {
            blended |= ((colour >> shift & 0xFF) * alpha + 255 * (255 - alpha) + 127) / 255 << shift;
        }
        return blended;
    }
}
