<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="48dp"
    android:height="48dp"
    android:viewportWidth="48"
    android:viewportHeight="48">
    <path
        android:fillColor="#2E7D32"
        android:pathData="M9,39 C4,17 20,6 42,6 C42,28 31,44 9,39 Z" />
    <path
        android:pathData="M12,36 L33,15"
        android:strokeColor="#FFFFFF"
        android:strokeLineCap="round"
        android:strokeWidth="2" />
</vector>
