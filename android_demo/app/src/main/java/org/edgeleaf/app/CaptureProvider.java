package org.edgeleaf.app;

import android.content.ContentProvider;
import android.content.ContentValues;
import android.content.Context;
import android.database.Cursor;
import android.database.MatrixCursor;
import android.net.Uri;
import android.os.ParcelFileDescriptor;
import android.provider.OpenableColumns;
import java.io.File;
import java.io.FileNotFoundException;

/** Lets the camera app write one private file, so that this app needs no permission at all. */
public final class CaptureProvider extends ContentProvider {
    private static final String NAME = "capture.jpg";

    static Uri uri(Context context) {
        return Uri.parse("content://" + context.getPackageName() + ".capture/" + NAME);
    }

    /** The name is fixed, so the photo is found even if Android ends this app to make room for the camera. */
    static File file(Context context) {
        return new File(context.getCacheDir(), NAME);
    }

    @Override
    public boolean onCreate() {
        return true;
    }

    @Override
    public ParcelFileDescriptor openFile(Uri uri, String mode) throws FileNotFoundException {
        return ParcelFileDescriptor.open(file(getContext()), ParcelFileDescriptor.parseMode(mode));
    }

    @Override
    public String getType(Uri uri) {
        return "image/jpeg";
    }

    @Override
    public Cursor query(Uri uri, String[] columns, String selection, String[] arguments, String order) {
        String[] known = {OpenableColumns.DISPLAY_NAME, OpenableColumns.SIZE};
        MatrixCursor cursor = new MatrixCursor(columns == null ? known : columns);
        cursor.newRow()
                .add(OpenableColumns.DISPLAY_NAME, NAME)
                .add(OpenableColumns.SIZE, file(getContext()).length());
        return cursor;
    }

    @Override
    public int delete(Uri uri, String selection, String[] arguments) {
        return file(getContext()).delete() ? 1 : 0;
    }

    @Override
    public Uri insert(Uri uri, ContentValues values) {
        return null;
    }

    @Override
    public int update(Uri uri, ContentValues values, String selection, String[] arguments) {
        return 0;
    }
}
