.macro embed name, file
  .global \name
\name:
  .incbin "\file"
  .byte 0
.endm

.section .rodata
embed ibscope_page_html, index.html
embed ibscope_page_script, page.js
embed ibscope_page_style, page.css

.section .note.GNU-stack, "", %progbits
