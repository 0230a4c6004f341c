package org.edgeleaf.core;

/** A small photo as RGB bytes, row by row. */
public final class Pixels {
    public final int width;
    public final int height;
    final byte[] rgb;

    Pixels(int width, int height) {
        this.width = width;
        this.height = height;
        this.rgb = new byte[width * height * 3];
    }

    /** Opaque 0xAARRGGBB colours, for the screen. */
    public int[] colours() {
        int[] colours = new int[width * height];
        for (int i = 0; i < colours.length; i++) {
            int red = rgb[3 * i] & 0xFF;
            int green = rgb[3 * i + 1] & 0xFF;
            int blue = rgb[3 * i + 2] & 0xFF;
            colours[i] = 0xFF000000 | red << 16 | green << 8 | blue;
        }
        return colours;
    }

    /** Undoes an EXIF orientation. Any value outside 2 to 8 means that the photo is upright already. */
    Pixels upright(int orientation) {
        if (orientation < 2 || orientation > 8) {
            return this;
        }
        boolean swapped = orientation >= 5;
        boolean fromRight = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
        boolean fromBottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
        Pixels turned = swapped ? new Pixels(height, width) : new Pixels(width, height);
        for (int row = 0; row < height; row++) {
            int y = fromBottom ? height - 1 - row : row;
            for (int column = 0; column < width; column++) {
                int x = fromRight ? width - 1 - column : column;
                int target = swapped ? x * height + y : y * width + x;
                System.arraycopy(rgb, 3 * (row * width + column), turned.rgb, 3 * target, 3);
            }
        }
        return turned;
    }
}
