from nmt.driver.executor import repair_slurm_plugins

repair_slurm_plugins(dag)
