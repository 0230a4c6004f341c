package org.edgeleaf.desktop;

import java.awt.AlphaComposite;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Iterator;
import javax.imageio.IIOException;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import org.edgeleaf.core.Decoder;

/** ImageIO in the place of BitmapFactory. Block means take the place of a JPEG decoder's own scaling. */
public final class DesktopDecoder implements Decoder {
    private static final int ORIENTATION_TAG = 0x0112;

    @Override
    public Header inspect(File photo) throws IOException {
        try (ImageInputStream stream = ImageIO.createImageInputStream(photo)) {
            Iterator<ImageReader> readers = ImageIO.getImageReaders(stream);
            if (!readers.hasNext()) {
                return null;
            }
            ImageReader reader = readers.next();
            reader.setInput(stream);
            return new Header(reader.getWidth(0), reader.getHeight(0), orientation(photo));
        } catch (IIOException e) {
            return null;
        }
    }

    /** The JDK has no EXIF reader. This one is for well-formed JPEGs. */
    private static int orientation(File photo) throws IOException {
        byte[] bytes = Files.readAllBytes(photo.toPath());
        int exif = new String(bytes, StandardCharsets.ISO_8859_1).indexOf("Exif\0\0");
        if (exif < 0) {
            return 1;
        }
        ByteBuffer tiff = ByteBuffer.wrap(bytes, exif + 6, bytes.length - exif - 6).slice();
        tiff.order(tiff.get(0) == 'I' ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        int directory = tiff.getInt(4);
        for (int i = 0; i < tiff.getShort(directory); i++) {
            int entry = directory + 2 + 12 * i;
            if (tiff.getShort(entry) == ORIENTATION_TAG) {
                return tiff.getShort(entry + 8);
            }
        }
        return 1;
    }

    @Override
    public Rows decode(File photo, int sampleSize) throws IOException {
        BufferedImage stored;
        try {
            stored = ImageIO.read(photo);
        } catch (IIOException e) {
            return null;
        }
        // Drawing keeps grey values as they are, where getRGB would apply a gamma to them.
        BufferedImage image = new BufferedImage(stored.getWidth(), stored.getHeight(), BufferedImage.TYPE_INT_ARGB);
        Graphics2D canvas = image.createGraphics();
        canvas.setComposite(AlphaComposite.Src);
        canvas.drawImage(stored, 0, 0, null);
        canvas.dispose();
        int[] colours = (int[]) image.getRaster().getDataElements(0, 0, image.getWidth(), image.getHeight(), null);
        return rows(colours, image.getWidth(), sampleSize);
    }

    public static Rows rows(int[] colours, int fullWidth, int sampleSize) {
        int fullHeight = colours.length / fullWidth;
        return new Rows() {
            @Override
            public int width() {
                return (fullWidth + sampleSize - 1) / sampleSize;
            }

            @Override
            public int height() {
                return (fullHeight + sampleSize - 1) / sampleSize;
            }

            @Override
            public void read(int row, int[] into) {
                for (int column = 0; column < width(); column++) {
                    into[column] = blockMean(row * sampleSize, column * sampleSize);
                }
            }

            private int blockMean(int top, int left) {
                int bottom = Math.min(top + sampleSize, fullHeight);
                int right = Math.min(left + sampleSize, fullWidth);
                int count = (bottom - top) * (right - left);
                int mean = 0;
                for (int shift = 0; shift < 32; shift += 8) {
                    int sum = count / 2;
                    for (int y = top; y < bottom; y++) {
                        for (int x = left; x < right; x++) {
                            sum += colours[y * fullWidth + x] >> shift & 0xFF;
                        }
                    }
                    mean |= sum / count << shift;
                }
                return mean;
            }

            @Override
            public void close() {}
        };
    }
}
