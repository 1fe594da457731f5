/* Nothing in the guest unwinds a stack, and the tables for that would be a tenth of its upload. */
SECTIONS { /DISCARD/ : { *.a:*(.eh_frame) } } INSERT AFTER .text;
