package splitwright;

import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.ResourceMgrDelegate;
import org.apache.hadoop.mapred.YARNRunner;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** What YARNRunner would ask of the ResourceManager for a staged job directory. */
final class LaunchContext implements Oracle.Operation {
  String directory;

  @Override
  public Object answer() throws Exception {
    Path jobXml = new Path(directory, "job.xml");
    JobConf conf = new JobConf();
    conf.addResource(jobXml.getFileSystem(conf).open(jobXml));
    ResourceMgrDelegate manager = new ResourceMgrDelegate(new YarnConfiguration(conf)) {
      @Override
      public ApplicationId getApplicationId() {
        return ApplicationId.newInstance(1, 1);
      }
    };
    ApplicationSubmissionContext application =
        new YARNRunner(conf, manager).createApplicationSubmissionContext(conf, directory, new Credentials());
    ContainerLaunchContext launch = application.getAMContainerSpec();
    Map<String, Object> resources = new HashMap<>();
    for (Map.Entry<String, LocalResource> entry : launch.getLocalResources().entrySet()) {
      LocalResource file = entry.getValue();
      resources.put(entry.getKey(), Map.of(
          "resource", file.getResource().toPath().toUri().toString(), "type", file.getType(),
          "visibility", file.getVisibility(), "size", file.getSize(), "timestamp", file.getTimestamp()));
    }
    Resource size = application.getAMContainerResourceRequests().get(0).getCapability();
    Map<String, Object> answer = new HashMap<>(Map.of(
        "name", application.getApplicationName(),
        "queue", application.getQueue(),
        "priority", application.getPriority() == null ? 0 : application.getPriority().getPriority(),
        "attempts", application.getMaxAppAttempts(),
        "tags", application.getApplicationTags(),
        "resource", Map.of("memory", size.getMemorySize(), "vCores", size.getVirtualCores()),
        "resources", resources,
        "environment", launch.getEnvironment(),
        "command", String.join(" ", launch.getCommands()).trim().replaceAll(" +", " "),
        "acls", launch.getApplicationACLs()));
    answer.put("places", application.getAMContainerResourceRequests().stream()
        .map(request -> Map.of("name", request.getResourceName(), "relaxLocality", request.getRelaxLocality()))
        .toList());
    return answer;
  }
}
