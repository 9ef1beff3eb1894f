/* Start-up for C programs on the Arm boards. main's result becomes the emulator's exit status,
 * and newlib's rdimon carries printf over semihosting. */

#include <stdint.h>
#include <stdio.h>
#include <string.h>

extern char data_start[], data_end[], data_image[], bss_start[], bss_end[], stack_top[];
extern void initialise_monitor_handles(void);
extern int main(void);

static void stop(uint32_t status) {
    enum { EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };
    uint32_t block[] = {APPLICATION_EXIT, status};
    __asm volatile("movs r0, %0; mov r1, %1; bkpt 0xab" ::"i"(EXIT_EXTENDED), "r"(block) : "r0", "r1", "memory");
}

static void fault(void) { stop(134); }

void reset(void) {
#ifdef __ARM_FP
    volatile uint32_t *coprocessor_access = (uint32_t *)0xE000ED88;
    *coprocessor_access |= 0xF << 20;
    __asm volatile("dsb; isb" ::: "memory");
#endif
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    initialise_monitor_handles();
    /* Through a pointer, so that none of main's floating point moves ahead of the FPU's start. */
    int (*volatile program)(void) = main;
    int status = program();
    fflush(stdout);
    stop((uint32_t)status);
}

__attribute__((section(".vector_table"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
