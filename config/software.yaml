# Software strings and their documentation, English to German: four projects' gettext catalogues,
# about 35,000 pairs. Put their German PO files, plain or compressed, into these folders:
#
#   config/software/yast        github.com/yast/yast-translations (GPL 2)
#   config/software/godot       github.com/godotengine/godot-editor-l10n (MIT)
#   config/software/gnumeric    github.com/GNOME/gnumeric (GPL)
#   config/software/gnome-docs  github.com/GNOME/gnome-user-docs (CC BY 3.0)
#
# or point at a copy with --config 'data={root: /data/software}'.
name: software
output: results-software
languages: {source: en, target: de}

data:
  root: software
  train:
    yast: yast/*.po*
    godot: godot/*.po*
    gnumeric: gnumeric/*.po*
    gnome-docs: gnome-docs/*.po*
  split: {dev: 500, test: 1000}

memory: true
subwords: {size: 6000}
model: {preset: compact, encoder_layers: 3, dropout: 0.1}
training: {epochs: 12, batch_tokens: 1024}
validation: {every: 4 epochs}
averaging: {last: 1, best: 1}
