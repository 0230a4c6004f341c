package org.edgeleaf.core;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** InputStream.transferTo, which old Android lacks, with a limit. */
final class Streams {
    private Streams() {}

    static void copy(InputStream from, OutputStream to, int maxMegabytes) throws IOException {
        byte[] chunk = new byte[1 << 16];
        long total = 0;
        for (int count; (count = from.read(chunk)) != -1; ) {
            total += count;
            if (total > maxMegabytes * 1_000_000L) {
                throw new Refusal("The file is larger than the limit of " + maxMegabytes + " MB.");
            }
            to.write(chunk, 0, count);
        }
    }
}
