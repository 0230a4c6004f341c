package org.edgeleaf.core;

import java.io.File;
import java.io.IOException;

/** The platform's image decoder. */
public interface Decoder {
    /** What a photo says about itself. Width and height are as stored, before any turn. */
    final class Header {
        public final int width;
        public final int height;
        public final int orientation;

        public Header(int width, int height, int exifOrientation) {
            this.width = width;
            this.height = height;
            this.orientation = exifOrientation;
        }
    }

    /** Decoded pixels as they are stored. They are read by the row, so that no second copy is made. */
    interface Rows extends AutoCloseable {
        int width();

        int height();

        /** Fills in sRGB colours as 0xAARRGGBB, not premultiplied. */
        void read(int row, int[] colours);

        @Override
        void close();
    }

    /** Null if the file is not a photo. */
    Header inspect(File photo) throws IOException;

    /** Decodes at 1 / sampleSize of each side, a power of two. Null if the file is damaged. */
    Rows decode(File photo, int sampleSize) throws IOException;
}
