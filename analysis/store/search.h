/* Binary search. */
#ifndef INSTR_STORE_SEARCH_H
#define INSTR_STORE_SEARCH_H

/* The first `index` for which `is_before` is false, or else `count`, whose type both have. All for
 * which it is true must come first. */
#define PARTITION_POINT(index, count, is_before)                                                   \
    ({                                                                                             \
        __typeof__((count) + 0) low_ = 0, high_ = (count);                                         \
        while (low_ < high_) {                                                                     \
            __typeof__(low_)(index) = low_ + (high_ - low_) / 2;                                   \
            if (is_before)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

#endif
