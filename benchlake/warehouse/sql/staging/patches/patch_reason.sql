-- Why a patch has its starting state, in words. `forgetting` has a sentence for each regression suite, and
-- `blocking` lists the binding cautions that were raised.
create macro patch_reason(net_gain, n, min_gain_pp, forgetting, blocking) as
concat(
    case
        when net_gain = 0 then 'It gains nothing on the target suite'
        when net_gain < 0 then printf('It loses %.2f points on the target suite', -100 * net_gain / n)
        else printf(
            'It gains %.2f points, which %s the threshold of %g',
            100 * net_gain / n,
            if(evidence_state(net_gain, n, 0, 0, min_gain_pp, 0) = 'EXPERIMENTAL', 'misses', 'meets'),
            min_gain_pp::double
        )
    end,
    '. ' || forgetting,
    '. A caution that the plan made binding is raised: ' || blocking,
    '.'
);
