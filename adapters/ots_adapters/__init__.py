"""The adapters that ship with ots-engine. They register as any plugin does."""
