import pytest

from sites.policy.job_classes import check_job_classes, grant_for
from tests.sites.checking import accepted, check, codes, grant_of, profile, qsub, sbatch


@pytest.mark.parametrize("site", ["magdeburg", "toronto", "vsc5", "wynton", "manchester"])
def test_a_plain_job_works_under_a_modest_grant(site):
    classes = grant_of({"gpu_memory": "4G", "memory": "8G", "disk": "10G"}).job_classes
    assert check_job_classes(classes, profile(site))[0] == []
    verdict = accepted(site, gpus=1, walltime="1h", grant=grant_for(classes, profile(site)))
    assert (verdict.placement.memory_mib or 0) <= 8192


def test_a_job_without_memory_does_not_get_the_whole_node():
    assert "--mem=64G" in accepted("vsc5", gpus=1, grant=grant_of()).directives


@pytest.mark.parametrize(
    ("job", "field"),
    [
        ({"gpus": 2}, "gpus"),
        ({"gpus": 1, "memory": "65G"}, "memory"),
        ({"gpu_memory": "33G"}, "gpu_memory"),
        ({"gpus": 1, "disk": "501G"}, "disk"),
        ({"gpu_model": "a40"}, "gpu_model"),
        ({"gpus": 1, "queue": "zen2_0256_a40x2"}, "gpu_model"),
        ({"script": sbatch("-G1 --mem=100G")}, "memory"),
        ({"script": sbatch("-G1 --exclusive")}, "gpus"),
        ({"script": sbatch("--gres=gpu:0 --exclusive")}, "gpus"),
        ({"script": sbatch("--gres=gpu:2 --gpus=4")}, "gpus"),
        ({"script": sbatch("-G1 -c 20 --mem-per-cpu=4G")}, "memory"),
    ],
    ids=str,
)
def test_no_way_of_asking_gets_more_than_the_grant(job, field):
    (error,) = check("vsc5", grant=grant_of(), **job).errors
    assert (error.code, error.field) == ("exceeds_grant", f"resources.{field}")


def test_asking_for_all_memory_counts_as_the_whole_nodes():
    assert codes(check("magdeburg", sbatch("-G1 --mem=0"), grant=grant_of()).errors) == ["exceeds_grant"]


def test_keeping_other_users_from_a_node_needs_a_grant_for_all_its_gpus():
    script = sbatch("-G1 --exclusive=user")
    assert [(error.code, error.line) for error in check("magdeburg", script, grant=grant_of()).errors] == [
        ("exceeds_grant", 2)
    ]
    assert accepted("magdeburg", script, grant=grant_of({"gpus": 8})).placement.gpus == 1


def test_a_job_must_fit_one_class_not_parts_of_several():
    grant = grant_of({"name": "wide", "gpus": 4, "memory": "16G"}, {"name": "deep", "gpus": 1, "memory": "200G"})
    assert check("magdeburg", gpus=4, memory="16G", grant=grant).ok
    assert check("magdeburg", gpus=1, memory="200G", grant=grant).ok
    assert codes(check("magdeburg", gpus=4, memory="200G", grant=grant).errors) == ["exceeds_grant"]


def test_the_scheduler_is_kept_from_giving_a_larger_gpu_than_the_class_has():
    grant = grant_of({"gpu_memory": "4G", "memory": "8G"})
    assert "--constraint=GeForce_GTX_1050_Ti" in accepted("toronto", gpus=1, grant=grant).directives


def test_an_array_runs_no_more_gpus_at_once_than_the_account_may():
    grant = grant_of({"gpus": 8}, max_gpus_in_use=5)
    assert "--array=1-9:2%2" in accepted("magdeburg", gpus=2, fields={"array": "1-9:2%4"}, grant=grant).directives
    assert codes(check("magdeburg", gpus=6, grant=grant).errors) == ["exceeds_grant"]
    assert "-tc 1" in accepted("manchester", fields={"array": "1-3"}).directives


def test_the_grant_names_the_account_qos_and_reservation():
    grant = grant_of(scheduler_account="lab", qos="high", reservation="7")
    slurm = accepted("magdeburg", sbatch("-G1 -A lab"), grant=grant).directives
    assert {"--account=lab", "--qos=high", "--reservation=7"} <= set(slurm)
    assert "--qos=zen3_0512_a100x2" in accepted("vsc5", gpus=1, grant=grant).directives
    assert {"-P lab", "-ar 7"} <= set(accepted("wynton", gpus=1, walltime="1h", grant=grant).directives)


@pytest.mark.parametrize(
    ("site", "script", "code"),
    [
        ("magdeburg", sbatch("-G1 --account=others"), "not_granted"),
        ("magdeburg", sbatch("-G1 --reservation=course"), "not_granted"),
        ("magdeburg", sbatch("-G1 --qos=urgent"), "qos_mismatch"),
        ("wynton", qsub("-q gpu.q -l h_rt=60 -P others"), "not_granted"),
    ],
)
def test_a_script_cannot_name_what_belongs_to_others(site, script, code):
    assert codes(check(site, script, grant=grant_of(scheduler_account="lab")).errors) == [code]
    assert codes(accepted(site, script).warnings) == ["directive_ignored"]


def test_a_contributor_is_not_warned_of_the_short_limit():
    assert accepted("wynton", "true", gpus=1, walltime="3h", grant=grant_of(contributor=True)).warnings == []


def test_a_restricted_gpu_is_shown_granted_and_enforced():
    unnamed = grant_of({"gpu_memory": "4G"})
    errors, warnings = check_job_classes(unnamed.job_classes, profile("manchester"))
    assert (errors, codes(warnings)) == ([], ["restricted_resource"])
    assert grant_for(unnamed.job_classes, profile("manchester")).restricted == ["k20"]
    assert codes(check("manchester", gpus=1, grant=unnamed).errors) == ["not_granted"]


def test_classes_are_checked_by_the_sites_rules():
    classes = grant_of({"gpu_memory": "8G"}, {"gpus": 9, "gpu_memory": "40G", "memory": "600G"}).job_classes
    errors, warnings = check_job_classes(classes, profile("magdeburg"))
    assert {error.field: error.code for error in errors} == {
        "job_classes.1.gpu_memory": "no_matching_gpu",
        "job_classes.1.gpus": "too_many_gpus",
        "job_classes.1.memory": "too_much_memory",
    }
    assert [(warning.field, warning.code) for warning in warnings] == [
        ("job_classes.0.gpu_memory", "smaller_gpu_advised")
    ]


def test_a_class_need_not_fill_whole_nodes_and_may_need_a_gpu_that_is_on_request():
    assert check_job_classes(grant_of({"gpus": 3}).job_classes, profile("vsc5"))[0] == []
    assert check_job_classes(grant_of().job_classes, profile("toronto"))[0] == []
    assert accepted("toronto", gpu_vendor="amd", grant=grant_of()).placement.gpu_model == "mi100"


@pytest.mark.parametrize(
    ("site", "script", "words", "mended"),
    [
        ("magdeburg", sbatch("--gres=gpu:1 -c 10 --mem-per-cpu=20G"), "6553M of memory for each CPU", ("20G", "6553M")),
        ("magdeburg", sbatch("--gres=gpu:2 --mem-per-gpu=50G"), "32G of memory for each GPU", ("50G", "32G")),
        ("magdeburg", sbatch("--gres=gpu:1 -n 2 -c 9"), "5 CPUs for each task", ("-c 9", "-c 5")),
        ("magdeburg", sbatch("--gres=gpu:1 --mem=100G"), "64G of memory.", ("100G", "64G")),
        ("wynton", qsub("-pe smp 4 -l mem_free=30G"), "16G of memory for each slot", ("30G", "16G")),
    ],
)
def test_a_fix_is_in_the_scripts_own_terms(site, script, words, mended):
    grant = grant_of({"gpus": 2, "memory": "64G"})
    (error,) = check(site, script, grant=grant, walltime="1h").errors
    assert error.fix.startswith(f"Ask for {words}")
    assert check(site, script.replace(*mended), grant=grant, walltime="1h").ok
