/* The frame chain, the scan and its probes, on stacks that drawing.h draws. */
#include "drawing.h"
#include "unit.h"

#include <string.h>

#define FRAMES(pc, fp, expected) assert_string_equal(drawn_frames(pc, 0, fp), expected)
#define REASON(word, expected) assert_string_equal(drawn_reason(word), expected)

/* clang-format off */
TEST(frames_whose_code_is_at_hand_need_no_search)
{
    draw_program("main +1 >serve, serve +3 >parse, parse +1 >*");
    draw_stack("0                serve>parse");
    draw_stack("0 serve>parse 0  main>serve");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse serve:prologue main:prologue");
    REASON("main>serve", "rule_applies");
}

TEST(the_scan_passes_over_words_that_no_call_to_this_function_left)
{
    draw_program("main +1 >serve, serve +1 >log >parse, parse alloca >*, log");
    draw_stack("&log serve>log 7  serve>parse");
    draw_stack("0                 main>serve");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse serve:scan main:prologue");
    REASON("&log", "follows_no_call");
    REASON("serve>log", "call_leads_elsewhere");
    REASON("serve>parse", "call_leads_here");
}

TEST(a_call_leads_on_through_a_tail_jump)
{
    draw_program("main +1 >dispatch, dispatch =parse, parse alloca >*");
    draw_stack("0  main>dispatch");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse main:scan");
    REASON("main>dispatch", "call_leads_here");
}

TEST(an_indirect_call_is_believed_only_if_unwinding_from_it_gets_to_the_start)
{
    draw_program("main +1 >serve, serve +1 >*, parse alloca >*, sort +1 >*");
    draw_stack("sort>* 0 0x4141  serve>*");
    draw_stack("0                main>serve");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse serve:scan main:prologue");
    REASON("sort>*", "older_return_bad");
    REASON("serve>*", "unwinds_to_start");
}

TEST(dead_frames_end_at_a_slot_that_a_later_call_has_reused)
{
    draw_program("main +1 >serve, serve +1 >sort >parse, parse alloca >*, sort +1 >*");
    draw_stack("sort>* 0  serve>parse"); /* which was serve>sort */
    draw_stack("0         main>serve");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse serve:scan main:prologue");
    REASON("sort>*", "older_call_elsewhere");
}

TEST(if_that_later_call_is_indirect_the_earlier_direct_one_gives_them_away)
{
    draw_program("main +1 >serve, serve +1 >sort >*, parse alloca >*, sort +1 >*");
    draw_stack("sort>* 0  serve>*"); /* which was serve>sort */
    draw_stack("0         main>serve");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse serve:scan main:prologue");
    REASON("sort>*", "finished_call");
}

TEST(a_smashed_return_address_is_crossed)
{
    draw_program("main +1 >serve, serve +1 >parse, parse +1 >*");
    draw_stack("0x4141  0x4141"); /* which was serve>parse */
    draw_stack("0       main>serve");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse main:scan");
    REASON("0x4141", "not_code");
}

TEST(the_chain_is_followed_through_a_missing_library)
{
    draw_program("main link >lib_outer, lib_outer link >lib_inner, lib_inner link >*");
    draw_stack("@2 lib_outer>lib_inner");
    draw_stack("@2 main>lib_outer");
    draw_stack("0");
    FRAMES("lib_inner>*", 0, "lib_inner lib_outer:frame_pointer main:frame_pointer");
}

TEST(the_chain_does_not_skip_the_caller_of_a_function_that_made_no_link)
{
    draw_program("main link >*, serve link >*, jit_leaf +1 >*");
    draw_stack("0  serve>*");
    draw_stack("@2 main>*"); /* rbp is still serve's */
    draw_stack("0");
    FRAMES("jit_leaf>*", 2, "jit_leaf serve:scan main:prologue");
}

TEST(a_chain_that_breaks_in_missing_code_is_not_believed)
{
    draw_program("main +1 >lib_outer, lib_outer +3 >*, lib_dead link >*");
    draw_stack("0x4141 lib_dead>* 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0  main>lib_outer");
    draw_stack("0");
    FRAMES("lib_outer>*", 0, "lib_outer main:scan");
    REASON("lib_dead>*", "chain_breaks code_missing");
}

TEST(a_frame_whose_base_register_is_lost_ends_at_the_call_that_leads_to_it)
{
    draw_program("main +1 >serve, serve link alloca >log >parse, parse alloca >*, log");
    draw_stack("0               serve>parse");
    draw_stack("0 serve>log 0 0 main>serve");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse serve:scan main:scan");
    REASON("serve>log", "call_leads_elsewhere");
}

TEST(such_a_frame_is_no_evidence_where_frames_are_lost)
{
    draw_program("main +1 >serve, serve +1 >*, parse +1 >*, sort link alloca >*");
    draw_stack("0             0x4141");
    draw_stack("sort>* 0 0 0  serve>*");
    draw_stack("0             main>serve");
    draw_stack("0");
    FRAMES("parse>*", -1, "parse serve:scan main:prologue");
    REASON("sort>*", "frame_stretched");
}

TEST(a_function_without_a_symbol_starts_where_its_caller_calls)
{
    draw_program("main +1 >serve, serve +1 >anon_parse >*, anon_parse +1 >*");
    draw_stack("0  serve>anon_parse");
    draw_stack("0  main>serve");
    draw_stack("0");
    FRAMES("anon_parse>*", -1, "anon_parse serve:prologue main:prologue");
}

TEST(what_one_thread_infers_does_not_change_another)
{
    for (int other_thread_first = 0; other_thread_first < 2; other_thread_first++) {
        draw_program("main +1 >serve, serve +1 >anon_parse >*, anon_parse +1 >*");
        draw_stack("0  serve>anon_parse 0 0"); /* the other thread */
        draw_stack("0  serve>*");
        draw_stack("0  main>serve");
        draw_stack("0");
        if (other_thread_first)
            assert_non_null(strstr(drawn_frames("anon_parse>*", 0, -1), "serve:prologue"));
        assert_string_equal(drawn_frames("anon_parse>*", 4, -1),
                            "anon_parse serve:scan main:prologue");
    }
}

static size_t reads_for_chain_of(size_t links)
{
    draw_program("main link >lib_walk, lib_walk link >lib_walk");
    for (size_t i = 0; i < links; i++)
        draw_stack("@2 lib_walk>lib_walk");
    draw_stack("@2 main>lib_walk");
    draw_stack("0");
    assert_non_null(strstr(drawn_frames("lib_walk>lib_walk", 0, 0), " main:frame_pointer"));
    return drawn_reads();
}

TEST(each_link_of_a_long_chain_in_missing_code_costs_a_few_reads)
{
    size_t shorter = reads_for_chain_of(200);
    assert_in_range(reads_for_chain_of(400) - shorter, 200, 200 * 8);
}
/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_whose_code_is_at_hand_need_no_search),
        cmocka_unit_test(the_scan_passes_over_words_that_no_call_to_this_function_left),
        cmocka_unit_test(a_call_leads_on_through_a_tail_jump),
        cmocka_unit_test(an_indirect_call_is_believed_only_if_unwinding_from_it_gets_to_the_start),
        cmocka_unit_test(dead_frames_end_at_a_slot_that_a_later_call_has_reused),
        cmocka_unit_test(if_that_later_call_is_indirect_the_earlier_direct_one_gives_them_away),
        cmocka_unit_test(a_smashed_return_address_is_crossed),
        cmocka_unit_test(the_chain_is_followed_through_a_missing_library),
        cmocka_unit_test(the_chain_does_not_skip_the_caller_of_a_function_that_made_no_link),
        cmocka_unit_test(a_chain_that_breaks_in_missing_code_is_not_believed),
        cmocka_unit_test(a_frame_whose_base_register_is_lost_ends_at_the_call_that_leads_to_it),
        cmocka_unit_test(such_a_frame_is_no_evidence_where_frames_are_lost),
        cmocka_unit_test(a_function_without_a_symbol_starts_where_its_caller_calls),
        cmocka_unit_test(what_one_thread_infers_does_not_change_another),
        cmocka_unit_test(each_link_of_a_long_chain_in_missing_code_costs_a_few_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
