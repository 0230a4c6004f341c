<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent"
    android:layout_height="wrap_content"
    android:orientation="vertical">

    <LinearLayout
        android:layout_width="match_parent"
        android:layout_height="wrap_content">

        <TextView
            android:id="@+id/name"
            style="@style/Answer"
            android:layout_width="0dp"
            android:layout_weight="1" />

        <TextView
            android:id="@+id/score"
            style="@style/Answer"
            android:layout_width="wrap_content"
            android:layout_marginStart="12dp" />
    </LinearLayout>

    <ProgressBar
        android:id="@+id/bar"
        style="?android:attr/progressBarStyleHorizontal"
        android:layout_width="match_parent"
        android:layout_height="wrap_content"
        android:importantForAccessibility="no"
        android:max="100"
        android:saveEnabled="false" />
</LinearLayout>
