package org.edgeleaf.desktop;

import com.sun.jna.Memory;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import java.io.File;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.edgeleaf.core.Engine;

/** The real LiteRT on a 64-bit desktop: the C API of the library in the ai-edge-litert wheel, through JNA. */
public final class DesktopEngine implements Engine {
    /** The library's own thread count applies: these runs check results, not speed. */
    public static final Engine.Factory FACTORY = (model, threads) -> new DesktopEngine(model);

    // From litert_common.h, litert_model_types.h and litert_tensor_buffer_types.h.
    private static final int CPU = 1;
    private static final int HOST_MEMORY = 1;
    private static final int READ = 0;
    private static final int WRITE = 1;
    private static final int FLOAT32 = 1;
    private static final int UINT8 = 3;
    private static final int RANKED_TYPE_BYTES = 72; // element type, rank, 8 dimensions, 8 strides

    private final NativeLibrary library;
    private final Deque<Runnable> releases = new ArrayDeque<>();
    private final Pointer environment;
    private final Pointer signature;
    private final Pointer compiled;
    private Pointer input;
    private Pointer output;

    private DesktopEngine(File file) {
        String path = System.getenv("LITERT_LIBRARY");
        if (path == null) {
            throw new IllegalStateException("set LITERT_LIBRARY to ai_edge_litert's libLiteRt.so");
        }
        library = NativeLibrary.getInstance(path);
        try {
            environment = create("Environment", "CreateEnvironment", 0, null);
            Pointer model = create("Model", "CreateModelFromFile", environment, file.getPath());
            signature = get("GetModelSignature", model, 0L);
            Pointer options = create("Options", "CreateOptions");
            call("SetOptionsHardwareAccelerators", options, CPU);
            compiled = create("CompiledModel", "CreateCompiledModel", environment, model, options);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public String[] inputs() {
        return describe("Input");
    }

    @Override
    public String[] outputs() {
        return describe("Output");
    }

    private String[] describe(String side) {
        LongByReference count = new LongByReference();
        call("GetNumSignature" + side + "s", signature, count);
        String[] tensors = new String[(int) count.getValue()];
        for (int i = 0; i < tensors.length; i++) {
            Memory type = type(side, i);
            int element = type.getInt(0);
            String name = element == UINT8 ? "uint8" : element == FLOAT32 ? "float32" : "type " + element;
            tensors[i] = name + Arrays.toString(type.getIntArray(8, type.getInt(4) & 0x7F));
        }
        return tensors;
    }

    private Memory type(String side, long index) {
        Memory type = new Memory(RANKED_TYPE_BYTES);
        call("GetRankedTensorType", get("GetSignature" + side + "TensorByIndex", signature, index), type);
        return type;
    }

    @Override
    public void run(byte[] pixels, float[] scores) {
        if (input == null) {
            input = buffer("Input", pixels.length);
            output = buffer("Output", 4L * scores.length);
        }
        lock(input, WRITE).write(0, pixels, 0, pixels.length);
        call("UnlockTensorBuffer", input);
        call("RunCompiledModel", compiled, 0L, 1L, new Pointer[] {input}, 1L, new Pointer[] {output});
        lock(output, READ).read(0, scores, 0, scores.length);
        call("UnlockTensorBuffer", output);
    }

    private Pointer buffer(String side, long bytes) {
        return create("TensorBuffer", "CreateManagedTensorBuffer", environment, HOST_MEMORY, type(side, 0), bytes);
    }

    private Pointer lock(Pointer buffer, int mode) {
        PointerByReference memory = new PointerByReference();
        call("LockTensorBuffer", buffer, memory, mode);
        return memory.getValue();
    }

    @Override
    public void close() {
        while (!releases.isEmpty()) {
            releases.pop().run();
        }
    }

    private Pointer create(String kind, String function, Object... arguments) {
        Pointer handle = get(function, arguments);
        releases.push(() -> library.getFunction("LiteRtDestroy" + kind).invokeVoid(new Object[] {handle}));
        return handle;
    }

    /** Calls a function whose last parameter receives a handle. */
    private Pointer get(String function, Object... arguments) {
        PointerByReference result = new PointerByReference();
        Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
        all[arguments.length] = result;
        call(function, all);
        return result.getValue();
    }

    private void call(String function, Object... arguments) {
        int status = library.getFunction("LiteRt" + function).invokeInt(arguments);
        if (status != 0) {
            throw new IllegalStateException("LiteRt" + function + " gave status " + status);
        }
    }
}
