"""The prepared TFDS dataset, and the tf.data pipeline that reads it."""
