package org.edgeleaf.app;

import android.graphics.Bitmap;
import android.graphics.BitmapFactory;
import android.media.ExifInterface;
import java.io.File;
import java.io.IOException;
import org.edgeleaf.core.Decoder;

/** Android's own decoders. BitmapFactory gives the pixels as stored, without the EXIF turn. */
final class BitmapDecoder implements Decoder {
    @Override
    public Header inspect(File photo) {
        BitmapFactory.Options bounds = new BitmapFactory.Options();
        bounds.inJustDecodeBounds = true;
        BitmapFactory.decodeFile(photo.getPath(), bounds);
        if (bounds.outWidth <= 0 || bounds.outHeight <= 0) {
            return null;
        }
        return new Header(bounds.outWidth, bounds.outHeight, orientation(photo));
    }

    private static int orientation(File photo) {
        try {
            return new ExifInterface(photo.getPath())
                    .getAttributeInt(ExifInterface.TAG_ORIENTATION, ExifInterface.ORIENTATION_NORMAL);
        } catch (IOException | RuntimeException e) {
            return ExifInterface.ORIENTATION_NORMAL; // damaged EXIF is no fault in the pixels
        }
    }

    @Override
    public Rows decode(File photo, int sampleSize) {
        BitmapFactory.Options options = new BitmapFactory.Options();
        options.inSampleSize = sampleSize;
        final Bitmap bitmap = BitmapFactory.decodeFile(photo.getPath(), options);
        if (bitmap == null) {
            return null;
        }
        return new Rows() {
            @Override
            public int width() {
                return bitmap.getWidth();
            }

            @Override
            public int height() {
                return bitmap.getHeight();
            }

            @Override
            public void read(int row, int[] colours) {
                bitmap.getPixels(colours, 0, width(), 0, row, width(), 1);
            }

            @Override
            public void close() {
                bitmap.recycle();
            }
        };
    }
}
