<?xml version="1.0" encoding="utf-8"?>
<!-- No permissions: photos come from the camera app and the system's picker, and stay on the phone. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android">

    <instrumentation
        android:name="org.edgeleaf.app.BenchmarkMode"
        android:targetPackage="${applicationId}" />

    <application
        android:name=".LeafApplication"
        android:allowBackup="false"
        android:icon="@drawable/leaf"
        android:label="@string/app_name"
        android:supportsRtl="true"
        android:theme="@style/Leaf">

        <activity
            android:name=".MainActivity"
            android:exported="true">
            <intent-filter>
                <action android:name="android.intent.action.MAIN" />
                <category android:name="android.intent.category.LAUNCHER" />
            </intent-filter>
        </activity>

        <provider
            android:name=".CaptureProvider"
            android:authorities="${applicationId}.capture"
            android:exported="false"
            android:grantUriPermissions="true" />
    </application>
</manifest>
