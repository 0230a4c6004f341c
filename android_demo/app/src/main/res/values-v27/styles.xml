<?xml version="1.0" encoding="utf-8"?>
<resources>
    <!-- Dark navigation buttons, since from Android 15 they lie over the white window. -->
    <style name="Leaf" parent="Light">
        <item name="android:navigationBarColor">@android:color/white</item>
        <item name="android:windowLightNavigationBar">true</item>
    </style>
</resources>
