"""ReaGAN."""
