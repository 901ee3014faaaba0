"""Where bleeps go: the speakers, MIDI and OSC ports, and WAV and MIDI files."""
