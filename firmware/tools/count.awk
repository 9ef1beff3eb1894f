# usage: awk -f count.awk DISASSEMBLY TRACE
#
# Counts the calls to functions with `measured` in their names, in QEMU's single-step trace. For
# each run of eight calls it prints the mean instructions, and the mean with each load or store of
# several registers counted once for each word.

function hex(text,   value, at) {
    for (at = 1; at <= length(text); at++) value = value * 16 + index("0123456789abcdef", substr(text, at, 1)) - 1
    return value
}

function words(mnemonic, operands,   items, count, ends, total) {
    if (mnemonic ~ /^(ldrd|strd)/ || (mnemonic ~ /^v(ldr|str)/ && operands ~ /^d/)) return 2
    if (mnemonic !~ /^v?(ldm|stm|push|pop)/) return 1
    gsub(/.*\{|\}.*/, "", operands)
    for (count = split(operands, items, ", "); count > 0; count--) {
        split(items[count], ends, "-")
        total += (items[count] ~ /-/ ? substr(ends[2], 2) - substr(ends[1], 2) + 1 : 1) * (items[count] ~ /^d/ ? 2 : 1)
    }
    return total
}

FNR == NR {
    if (/^[0-9a-f]+ <.*measured.*>:$/) is_entry[$1] = 1
    if (split($0, columns, "\t") >= 2 && sub(/:$/, "", $1)) {
        address = sprintf("%08x", hex($1))
        weight[address] = words(columns[2], columns[3])
        after[last] = address
        last = address
    }
    next
}

/^Trace/ {
    split($0, fields, "/")
    address = fields[2] "" # As text: 00001e02 would equal 00000100.
    if (address == previous) next # QEMU logged it, stopped for a timer, and logged it again.
    if (address == back) {
        back = ""
        if (++calls % 8 == 0) {
            printf "%.0f %.0f\n", plain / 8, weighted / 8
            plain = weighted = 0
        }
    }
    if (back == "" && address in is_entry) back = after[previous]
    if (back != "") {
        plain++
        weighted += weight[address]
    }
    previous = address
}
