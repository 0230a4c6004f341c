package org.edgeleaf.core;

import java.io.IOException;

/** A model or photo that cannot be used. The message is a whole sentence for the user. */
public final class Refusal extends IOException {
    private static final long serialVersionUID = 1;

    public Refusal(String reason) {
        super(reason);
    }
}
