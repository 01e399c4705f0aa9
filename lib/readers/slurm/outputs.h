#pragma once

#include <string_view>

#include "gpuacct/readers/reader.h"

/// One function for each of Slurm's outputs. Each returns false if `text` does not begin like its own.
namespace gpuacct::slurm {

constexpr std::string_view nodes_command = "scontrol -a -d show node";
constexpr std::string_view jobs_command = "scontrol -d show job";
constexpr std::string_view limits_command = "scontrol show assoc_mgr";
constexpr std::string_view qos_command = "sacctmgr -P show qos";
/// It has no free text: sacct prints a job's name raw, so a name with a line break in it can pass for another job.
constexpr std::string_view sacct_command =
    "SLURM_TIME_FORMAT=%s sacct -a -X -D -P -S FROM -E UNTIL -o "
    "JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,State,Submit,Start,End,ElapsedRaw,Suspended,NodeList,AllocTRES";
/// Without -X, so that it has the steps.
constexpr std::string_view steps_command =
    "SLURM_TIME_FORMAT=%s sacct -a -D -P -S FROM -E UNTIL -o "
    "JobID,Cluster,User,Account,Partition,State,Start,End,ElapsedRaw,Suspended,NodeList,AllocTRES,TRESUsageInMax,"
    "TRESUsageInTot";

bool read_scontrol(const TextFile& file, std::string_view text, Intake& intake);
bool read_sinfo(const TextFile& file, std::string_view text, Intake& intake);
bool read_squeue(const TextFile& file, std::string_view text, Intake& intake);
bool read_sacct(const TextFile& file, std::string_view text, Intake& intake);
bool read_sacctmgr(const TextFile& file, std::string_view text, Intake& intake);
bool read_assoc_mgr(const TextFile& file, std::string_view text, Intake& intake);
/// True for the first line of either.
bool begins_limits(std::string_view line);
bool read_sreport(const TextFile& file, std::string_view text, Intake& intake);
bool begins_sreport(std::string_view text);
bool read_json(const Document& document, Intake& intake);
/// sacctmgr's lists of associations and QOS in such a document.
bool read_json_limits(const Document& document, Symbol cluster, Intake& intake);
std::optional<Envelope> envelope_for(Value object);

/// Runs the commands on a live source.
void fetch_outputs(Fetch& fetch);

}  // namespace gpuacct::slurm
