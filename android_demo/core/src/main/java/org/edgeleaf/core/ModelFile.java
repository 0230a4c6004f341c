package org.edgeleaf.core;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Finds the card in a .tflite, which is a flatbuffer with a zip archive after it. */
final class ModelFile {
    private static final String CARD = "edgeleaf.json";
    private static final int MAX_CARD_MB = 4;
    private static final int TFL3 = 0x334C4654;
    private static final int END_SIGNATURE = 0x06054B50;
    private static final int END_BYTES = 22;

    private ModelFile() {}

    static ModelCard readCard(File model) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(model, "r")) {
            FileChannel channel = file.getChannel();
            if (file.length() < END_BYTES || read(file, 4, 4).getInt() != TFL3) {
                throw new Refusal("The file is not a TFLite model. Choose edgeleaf's model.tflite.");
            }
            try {
                long start = findArchive(file);
                if (start >= 0) {
                    ZipInputStream zip = new ZipInputStream(Channels.newInputStream(channel.position(start)));
                    for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                        if (entry.getName().equals(CARD)) {
                            ByteArrayOutputStream text = new ByteArrayOutputStream();
                            Streams.copy(zip, text, MAX_CARD_MB);
                            return ModelCard.parse(text.toString("UTF-8"));
                        }
                    }
                }
            } catch (Refusal e) {
                throw e;
            } catch (IOException | IllegalArgumentException e) {
                throw new Refusal("The model file is damaged. Copy it again.");
            }
        }
        throw new Refusal("The model has no " + CARD + " inside: edgeleaf did not make it, or it is cut short.");
    }

    /**
     * Where the archive's first entry starts, or -1. Android's ZipFile would do this, but it rejects a file
     * that does not begin with an entry.
     */
    private static long findArchive(RandomAccessFile file) throws IOException {
        long end = file.length() - END_BYTES;
        ByteBuffer record = read(file, end, END_BYTES);
        if (record.getInt(0) != END_SIGNATURE) {
            return -1;
        }
        long directory = end - record.getInt(12);
        // Offsets count from the start of either the file or the archive, depending on the writer.
        long origin = directory - record.getInt(16);
        return origin + read(file, directory + 42, 4).getInt();
    }

    private static ByteBuffer read(RandomAccessFile file, long position, int count) throws IOException {
        byte[] bytes = new byte[count];
        file.seek(position);
        file.readFully(bytes);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
