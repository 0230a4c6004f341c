<?xml version="1.0" encoding="utf-8"?>
<!-- From Android 15 the app is drawn under the system bars. fitsSystemWindows pads the root to clear them. -->
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent"
    android:layout_height="match_parent"
    android:fitsSystemWindows="true"
    android:orientation="vertical">

    <ScrollView
        android:layout_width="match_parent"
        android:layout_height="0dp"
        android:layout_weight="1">

        <LinearLayout
            android:layout_width="match_parent"
            android:layout_height="wrap_content"
            android:orientation="vertical"
            android:padding="16dp">

            <ProgressBar
                android:id="@+id/busy"
                android:layout_width="wrap_content"
                android:layout_height="wrap_content"
                android:layout_gravity="center_horizontal" />

            <TextView
                android:id="@+id/message"
                style="@style/Answer"
                android:accessibilityLiveRegion="polite" />

            <LinearLayout
                android:id="@+id/guesses"
                android:layout_width="match_parent"
                android:layout_height="wrap_content"
                android:accessibilityLiveRegion="polite"
                android:orientation="vertical" />

            <TextView
                android:id="@+id/advice"
                android:layout_width="match_parent"
                android:layout_height="wrap_content"
                android:layout_marginTop="16dp"
                android:accessibilityLiveRegion="polite"
                android:textSize="18sp" />

            <ImageView
                android:id="@+id/photo"
                android:layout_width="match_parent"
                android:layout_height="220dp"
                android:layout_marginTop="16dp"
                android:contentDescription="@string/photo" />

            <TextView
                android:id="@+id/model"
                android:layout_width="match_parent"
                android:layout_height="wrap_content"
                android:layout_marginTop="24dp" />

            <Button
                android:id="@+id/open_model"
                style="@style/SmallButton"
                android:text="@string/open_model" />

            <Button
                android:id="@+id/built_in"
                style="@style/SmallButton"
                android:text="@string/built_in" />
        </LinearLayout>
    </ScrollView>

    <LinearLayout
        android:layout_width="match_parent"
        android:layout_height="wrap_content"
        android:baselineAligned="false"
        android:padding="8dp">

        <Button
            android:id="@+id/take_photo"
            style="@style/BigButton"
            android:text="@string/take_photo" />

        <Button
            android:id="@+id/pick_photo"
            style="@style/BigButton"
            android:text="@string/pick_photo" />
    </LinearLayout>
</LinearLayout>
