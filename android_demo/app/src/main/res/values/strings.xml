<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name" translatable="false">edgeleaf</string>
    <string name="take_photo">Take a photo</string>
    <string name="pick_photo">Pick a photo</string>
    <string name="open_model">Open a model</string>
    <string name="built_in">Use the built-in model</string>
    <string name="needs_model">Open a model to start. It is a file named like model.tflite.</string>
    <string name="needs_photo">Take a photo of one leaf, close up and in good light.</string>
    <string name="unsure">Not sure, try again. Fill the photo with one leaf, and hold the phone still.</string>
    <string name="photo">Your photo</string>
    <string name="model">Model: %1$s. Classes: %2$d.</string>
    <string name="demo_model">Model: %1$s. Classes: %2$d. It is a demo that has seen only generated leaves. Do not use it on crops.</string>
    <string name="no_camera">This phone has no camera app that can be used. Pick a photo instead.</string>
    <string name="no_picker">This phone has no app for choosing files.</string>
</resources>
