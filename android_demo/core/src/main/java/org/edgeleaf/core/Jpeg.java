package org.edgeleaf.core;

import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;

/** Android decodes a JPEG that was cut short without complaint, and fills the rest in. This finds out. */
final class Jpeg {
    private static final int START_OF_IMAGE = 0xFFD8;
    private static final int START_OF_SCAN = 0xDA;
    private static final byte END_OF_IMAGE = (byte) 0xD9;

    enum Kind { OTHER_FORMAT, WHOLE, CUT_SHORT }

    private Jpeg() {}

    static Kind examine(File photo) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(photo, "r")) {
            if (file.length() < 2 || file.readUnsignedShort() != START_OF_IMAGE) {
                return Kind.OTHER_FORMAT;
            }
            // The segments before the scan may hold a thumbnail, with an end marker of its own.
            while (nextMarker(file) != START_OF_SCAN) {
                file.skipBytes(file.readUnsignedShort() - 2);
            }
            return reachesEnd(file) ? Kind.WHOLE : Kind.CUT_SHORT;
        } catch (EOFException e) {
            return Kind.CUT_SHORT;
        }
    }

    /** Passes over padding and stray bytes between segments, as decoders do. */
    private static int nextMarker(RandomAccessFile file) throws IOException {
        int previous = 0;
        while (true) {
            int next = file.readUnsignedByte();
            if (previous == 0xFF && next != 0xFF && next != 0) {
                return next;
            }
            previous = next;
        }
    }

    /** The marker need not be last: a motion photo has a video after it. */
    private static boolean reachesEnd(RandomAccessFile file) throws IOException {
        byte[] chunk = new byte[1 << 16];
        byte previous = 0;
        for (int count; (count = file.read(chunk)) > 0; ) {
            for (int i = 0; i < count; i++) {
                if (chunk[i] == END_OF_IMAGE && previous == (byte) 0xFF) {
                    return true;
                }
                previous = chunk[i];
            }
        }
        return false;
    }
}
