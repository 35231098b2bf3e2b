<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-meugui">
    <comment>Influence diagram</comment>
    <sub-class-of type="application/json"/>
    <icon name="meugui"/>
    <glob pattern="*.meu"/>
  </mime-type>
</mime-info>
